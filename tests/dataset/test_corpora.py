import io
import json
import struct

import numpy as np
import pytest
from scipy.io import wavfile

import sorus.dataset as ds


def wav(samples=(0, 32767, -32767), dtype=np.int16):
    buffer = io.BytesIO()
    wavfile.write(buffer, 8000, np.array(samples, dtype))
    return buffer.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(kind, files, **arguments):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        data = getattr(ds, kind + "Dataset")(tmp_path, shuffle=False, num_parallel_workers=1, **arguments)
        return [[value.tolist() for value in row] for row in data.create_tuple_iterator(output_numpy=True)]

    return read


SOUND = [[[0.0, 1.0, -1.0]], 8000]
TABLES = {"train.csv": '"1","a, b","c"\r\n', "test.csv": "2,d,e"}
QUESTIONS = [{"question": "q", "answers": [{"text": "t", "answer_start": 3}]}, {"question": "r", "answers": []}]
SPHERE = b"NIST_1A\n   1024\nsample_rate -i 2\nsample_byte_format -s2 10\nend_head\n".ljust(1024)
TALKS_2017 = "texts/DeEnItNlRo/DeEnItNlRo/DeEnItNlRo-DeEnItNlRo/IWSLT17.TED.dev2010.de-en"
COMMANDS = {
    "go/ab_nohash_0.wav": wav(), "go/cd_nohash_1.wav": wav(), "up/ef_nohash_2.wav": wav(),
    "_background_noise_/hum.wav": wav(), "testing_list.txt": "go/cd_nohash_1.wav\r\n",
    "validation_list.txt": "up/ef_nohash_2.wav",
}  # fmt: skip
CASES = [
    *[(kind, TABLES, {}, [["2", "d", "e"], ["1", "a, b", "c"]]) for kind in ("AGNews", "AmazonReview", "DBpedia")],
    ("SogouNews", TABLES, {"usage": "test"}, [["2", "d", "e"]]),
    ("YahooAnswers", {"test.csv": "1,a,b,c"}, {"usage": "test"}, [["1", "a", "b", "c"]]),
    ("YelpReview", {"test.csv": "1,a"}, {"usage": "test"}, [["1", "a"]]),
    ("SST2", {"train.tsv": 'sentence\tlabel\n"so" good \t1\n'}, {}, [['"so" good ', "1"]]),
    ("SST2", {"test.tsv": "index\tsentence\n0\tbad\n"}, {"usage": "test"}, [["bad"]]),
    ("PennTreebank", {"ptb.valid.txt": " a \n\nb"}, {"usage": "valid"}, [[" a "], ["b"]]),
    ("WikiText", {"wiki.test.tokens": " \n a"}, {"usage": "test"}, [[" "], [" a"]]),
    ("EnWik9", {"enwik9": "a\n\nb"}, {}, [["a"], [""], ["b"]]),
    ("CoNLL2000", {"test.txt": "a  B C\nd E F\n\n\ng H I"}, {"usage": "test"},
     [[["a", "d"], ["B", "E"], ["C", "F"]], [["g"], ["H"], ["I"]]]),
    ("UDPOS", {"en-ud-tag.v2.dev.txt": "a\tB\tC\n"}, {"usage": "valid"}, [[["a"], ["B"], ["C"]]]),
    ("SQuAD", {"dev-v2.0.json": json.dumps({"data": [{"paragraphs": [{"context": "c", "qas": QUESTIONS}]}]})},
     {"usage": "dev"}, [["c", "q", ["t"], [3]], ["c", "r", [""], [2**32 - 1]]]),
    ("Multi30k", {"training/train.en": "yes\n\n", "training/train.de": "ja\n"},
     {"usage": "train", "language_pair": ["de", "en"]}, [["ja", "yes"]]),
    ("IWSLT2016", {"texts/de/en/de-en/train.tags.de-en.de": "<url>u</url>\n ja\n",
                   "texts/de/en/de-en/train.tags.de-en.en": "yes\n"}, {"usage": "train"}, [["ja", "yes"]]),
    ("IWSLT2017", {f"{TALKS_2017}.de.xml": '<doc>\n<seg id="1"> a &amp; b </seg>',
                   f"{TALKS_2017}.en.xml": "<seg>c</seg>"},
     {"usage": "valid"}, [["a & b", "c"]]),
    ("IMDB", {"test/pos/0.txt": "good", "test/neg/0.TXT": "bad", "test/neg/.DS_Store": ""},
     {}, [["good", 1], ["bad", 0]]),
    ("CMUArctic", {"cmu_us_aew_arctic/etc/txt.done.data": '( arctic_a1 "A dog." )\n',
                   "cmu_us_aew_arctic/wav/arctic_a1.wav": wav()}, {}, [[*SOUND, "A dog.", "a1"]]),
    ("GTZAN", {"blues/blues.00000.wav": wav(), "blues/blues.00012.wav": wav([0])},
     {"usage": "valid"}, [[*SOUND, "blues"]]),
    ("LibriTTS", {"dev-clean/1/2/1_2.trans.tsv": "1_2_0\t2 b\ttwo b\n1_2_1\tx\tx", "dev-clean/1/2/1_2_0.wav": wav()},
     {}, [[*SOUND, "2 b", "two b", 1, 2, "1_2_0"]]),
    ("LJSpeech", {"metadata.csv": 'a|"1|"one\n', "wavs/a.wav": wav()}, {}, [[*SOUND, '"1', '"one']]),
    ("SpeechCommands", COMMANDS, {"usage": "train"}, [[*SOUND, "go", "ab", 0]]),
    ("SpeechCommands", COMMANDS, {"usage": "test"}, [[*SOUND, "go", "cd", 1]]),
    ("Tedlium", {"data/stm/t.stm": "t 1 me 0.5 1.5 <o> two words\n",
                 "data/sph/t.sph": SPHERE + struct.pack(">4h", 5, 0, 32767, 5)},
     {"release": "release3"}, [[[[0.0, 1.0]], 2, "two words", "t", "me", "<o>"]]),
    ("YesNo", {"0_1.WAV": wav(), "._0_1.wav": ""}, {}, [[*SOUND, [0, 1]]]),
]  # fmt: skip


@pytest.mark.parametrize(("kind", "files", "arguments", "expected"), CASES, ids=[case[0] for case in CASES])
def test_a_corpus_gives_its_rows_and_says_what_an_empty_folder_lacks(read, kind, files, arguments, expected):
    with pytest.raises(RuntimeError, match=r"must hold .*, but it holds nothing"):
        read(kind, {}, **arguments)
    assert read(kind, files, **arguments) == expected


def test_an_error_in_a_map_names_the_sound_file(tmp_path):
    (tmp_path / "0_1.wav").write_bytes(wav())
    with pytest.raises(RuntimeError, match=r"0_1\.wav"):
        list(ds.YesNoDataset(tmp_path).map(lambda waveform: waveform[5]))


def test_translations_must_be_equally_long(read):
    with pytest.raises(RuntimeError, match=r"train\.de.*after 1 sentences.*train\.en"):
        read("Multi30k", {"training/train.en": "a\nb\n", "training/train.de": "a\n"}, usage="train")


@pytest.mark.parametrize(("dtype", "zero", "half"), [(np.uint8, 128, 192), (np.int32, 0, 2**30), (np.float32, 0, 0.5)])
def test_wav_formats_and_channels(read, dtype, zero, half):
    ((waveform, _, _),) = read("YesNo", {"1.wav": wav([[zero, half], [zero, half], [half, zero]], dtype)})
    assert waveform == [[0, 0, 0.5], [0.5, 0.5, 0]]


@pytest.mark.parametrize(("content", "message"), [(wav()[:-1], "needs 6 bytes, but 5 remain"), (b"ID3", "not a WAV")])
def test_a_bad_wav_file_is_named(read, content, message):
    with pytest.raises(RuntimeError, match=rf"1\.wav.*{message}"):
        read("YesNo", {"1.wav": content})
