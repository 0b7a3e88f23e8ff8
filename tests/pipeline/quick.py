QUICK = ["train.max_steps=2", "generate.max_sentences=50"]


def redone(results):
    """The first word of each stage that a launch had to do."""
    return {timing.stage.split()[0] for timing in results.timings if not timing.reused}


def write_pairs(table, prefix):
    for language in ("xx", "yy"):
        prefix.with_suffix(f".{language}").write_text("\n".join(table[language].to_pylist()) + "\n")
    return prefix


def files_in(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}
