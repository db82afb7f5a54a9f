"""The corpus: a folder of the public models and inputs that tests/corpus.tsv lists."""

import os
from pathlib import Path

import pytest

ABSENT = "TRIVET_CORPUS does not name the corpus"
FOLDER = os.environ.get("TRIVET_CORPUS")

needs_corpus = pytest.mark.skipif(not FOLDER, reason=ABSENT)


def corpus(name):
    """The path of a file. Without the corpus, the test is skipped."""
    if not FOLDER:
        pytest.skip(ABSENT)
    return Path(FOLDER, name)


def corpus_names(*suffixes):
    paths = Path(FOLDER).rglob("*") if FOLDER else ()
    return sorted(str(path.relative_to(FOLDER)) for path in paths if path.suffix in suffixes)
