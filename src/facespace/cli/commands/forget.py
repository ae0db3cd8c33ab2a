"""Remove a person from a recognizer. Nothing derived from their photos stays in the file.

Forgetting the last person deletes the file.
"""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from facespace.cli.outcome import Outcome
from facespace.phrases import counted

if TYPE_CHECKING:
    from facespace.recognition.recognizer import Recognizer

EXAMPLE = "facespace forget family.facespace Ada"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a file made by enroll")
    parser.add_argument("label", metavar="LABEL", help="the person, as `facespace info` lists them")


def run(args: Namespace) -> Outcome:
    from facespace.recognition.file import load_recognizer, update_recognizer

    found = load_recognizer(args.model)
    args.label = found.enrolled_as(args.label)

    def without(old: "Recognizer | None") -> "Recognizer | None":
        return None if old is None or list(old.people) == [args.label] else old.forget(args.label)

    old, new = update_recognizer(args.model, without)
    removed = (old or found).people.get(args.label, 0)
    done = f"Forgot {args.label} ({counted(removed, 'photo')})."
    data = {"model": args.model, "forgotten": args.label, "removed": removed}
    if new is None:
        return Outcome(f"{done} Nobody is left, so {args.model} is deleted.", data | {"labels": {}})
    return Outcome("\n".join([done, new.headline(), new.self_test()]), data | new.summary())
