"""Say whether two photos show the same person, or group more photos by person.

Nobody has to be enrolled, but an identity network is needed. With -o, each group becomes a folder
of copies that `enroll` can take, and sheet.html shows the groups for checking.
"""

from argparse import ArgumentParser, Namespace

from facespace.cli import recognition_options
from facespace.cli.outcome import Outcome, table
from facespace.phrases import counted, listing

EXAMPLE = """
facespace compare a.jpg b.jpg --network dlib_face_recognition_resnet_model_v1.dat
facespace compare album/ --network dlib_face_recognition_resnet_model_v1.dat -o people
"""


def configure(parser: ArgumentParser) -> None:
    recognition_options.add_network(parser, "this command needs one")
    recognition_options.add_folder(parser, "write a folder for each person, a table and a sheet")
    recognition_options.add_photos(parser)


def run(args: Namespace) -> Outcome:
    from facespace.recognition.comparison import compare
    from facespace.recognition.group_files import write_groups

    photos = recognition_options.open_unlabeled(args)
    with recognition_options.folder(args, photos, args.network or "") as outputs:
        result = compare(photos, network=args.network)
        if outputs:
            write_groups(result, outputs)
    lines = [str(result)]
    if result.distance is None:
        rows = [(n, len(group), listing(group, 3)) for n, group in enumerate(result.groups, 1)]
        lines += ["", table(("Person", "Photos", "Files"), rows), ""]
    if result.bystanders:
        faces = counted(result.bystanders, "face")
        lines.append(f"Left out: {faces} seen once only, beside a photo's main face.")
    if result.no_face:
        lines.append(f"No face was found in {listing(result.no_face)}.")
    if args.output:
        lines.append(
            f"Wrote a folder for each person to {args.output}. Check them in sheet.html, and give "
            "each folder the person's name. Then `facespace enroll` can take them."
        )
    data = {
        "groups": result.groups,
        "same": result.same,
        "distance": result.distance,
        "probability": result.probability,
        "no_face": result.no_face,
        "bystanders": result.bystanders,
        "skipped": [name for name, _ in photos.skipped],
        "output": args.output,
    }
    return Outcome("\n".join(lines).rstrip(), data)
