import pytest

from sorus import mindrecord


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    mindrecord.set_enc_key(None)
    mindrecord.set_enc_mode()
    mindrecord.set_dec_mode(None)


@pytest.fixture
def write():
    """Writes a row with a `label` and `data` for each label."""

    def write_labels(name, labels, shards=1, commit=True, **options):
        writer = mindrecord.FileWriter(name, shards, **options)
        writer.set_header_size(1 << 14)
        writer.set_page_size(1 << 15)
        writer.add_schema({"label": {"type": "int32"}, "data": {"type": "bytes"}})
        writer.write_raw_data([{"label": label, "data": b"abc" * (label % 50 + 1)} for label in labels])
        if commit:
            writer.commit()
        return writer

    return write_labels


@pytest.fixture
def labels():
    return lambda name: [row["label"] for row in mindrecord.FileReader(name).get_next()]
