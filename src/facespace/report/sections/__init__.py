"""One module per section of the report, each with `build(study) -> Section`."""
