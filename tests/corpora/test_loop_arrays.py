import io
import pickle
import shutil
import zipfile
from collections import OrderedDict
from pathlib import Path

import numpy as np
import pytest

from voiceloop import VoiceLoopError
from voiceloop.corpora.loop_arrays import read_loop_arrays
from voiceloop.text import festival
from voiceloop.text.festival_phones import (
    FESTIVAL_TO_IPA,
    get_festival_phone,
    get_festival_phone_id,
)
from voiceloop.text.inventory import PhoneInventory

# The release's table, and its ids for "Please call Stella" in p294_001.
RELEASE_PHONE_NAMES = (
    "aa ae ah ao aw ax ay b ch d dh eh er ey f g hh i ih iy jh k l m n ng ow oy p pau r s sh ssil "
    "t th uh uw v w y z"
)
STELLA_IDS = [28, 22, 19, 41, 21, 3, 22, 31, 34, 11, 22, 5]
STELLA_PHONES = "p l iː z k ɔː l s t ɛ l ə"
CUSTOM_NAMES = ["z", "axr", "pau"]


@pytest.fixture
def read_arrays(tmp_path):
    def save_and_read(ids, pickled=None, **arrays):
        np.savez(path := tmp_path / "a.npz", phonemes=np.array(ids, np.int32), **arrays)
        if pickled:
            header = {"descr": "|O", "fortran_order": False, "shape": ()}
            np.lib.format.write_array_header_1_0(stream := io.BytesIO(), header)
            with zipfile.ZipFile(path, "a") as archive:
                archive.writestr("code2phone.npy", stream.getvalue() + pickled)
        return read_loop_arrays(path)

    return save_and_read


def test_phone_table_matches_release():
    assert list(FESTIVAL_TO_IPA) == [*RELEASE_PHONE_NAMES.split(), "zh"]
    assert [get_festival_phone_id(phone) for phone in STELLA_PHONES.split()] == STELLA_IDS


@pytest.mark.parametrize("arrays", [{}, {"code2phone": np.array(RELEASE_PHONE_NAMES.split(), "S")}])
def test_real_ids_give_their_phones(read_arrays, arrays):
    assert read_arrays([*STELLA_IDS, 42, 43], **arrays).phones == [
        *STELLA_PHONES.split(),
        "ʒ",
        "#43",
    ]


@pytest.mark.skipif(not shutil.which("festival"), reason="needs Festival")
def test_festival_gives_real_ids():
    words = festival.pronounce_clause(["please", "call", "Stella"], "en-us")
    assert [get_festival_phone_id(phone) for word in words for phone in word] == STELLA_IDS


def test_no_phone_maps_to_id_17():
    inventory = PhoneInventory([get_festival_phone(phone_id) for phone_id in range(44)])
    assert inventory.get_phone_id("i") == get_festival_phone_id("i") == 19
    assert 17 not in {get_festival_phone_id(phone) for phone in ("ɪ", "y", "ᵻ", "iə", "j", "??")}


TABLE_FORMATS = {
    "strings": np.array(CUSTOM_NAMES),
    "bytes": np.array(CUSTOM_NAMES, "S"),
    "a column": np.array(CUSTOM_NAMES)[:, None],
    "objects": np.array(CUSTOM_NAMES, object),
    "objects of bytes": np.array([name.encode() for name in CUSTOM_NAMES], object),
    "by id": {2: "pau", 0: "z", 1: "axr"},
    "by name": {"pau": 2, "z": 0, "axr": 1},
    "ordered": OrderedDict(enumerate(CUSTOM_NAMES)),
    "numpy's strings": dict(zip(np.arange(3), np.array(CUSTOM_NAMES), strict=True)),
    "numpy's bytes": dict(zip(np.arange(3, dtype="i4"), np.array(CUSTOM_NAMES, "S"), strict=True)),
}


@pytest.mark.parametrize("table_format", TABLE_FORMATS)
def test_embedded_phone_table_is_used(read_arrays, table_format):
    assert read_arrays([2, 0, 1], code2phone=TABLE_FORMATS[table_format]).phones == ["_", "z", "ɚ"]
    protocol_2_pickle = pickle.dumps(
        np.asarray(TABLE_FORMATS[table_format]).astype(object), protocol=2
    )
    assert read_arrays([2, 0, 1], protocol_2_pickle).phones == ["_", "z", "ɚ"]


def test_python_2_pickled_dictionary_is_read(read_arrays):
    pickled = (
        b"\x80\x02cnumpy.core.multiarray\n_reconstruct\ncnumpy\nndarray\nK\x00\x85U\x01b\x87R"
        b"(K\x01)cnumpy\ndtype\nU\x02O8K\x00K\x01\x87R"
        b"(K\x03U\x01|NNNJ\xff\xff\xff\xffJ\xff\xff\xff\xffK?tb"
        b"\x89]}(K\x00U\x01zK\x01U\x02shuatb."
    )
    assert read_arrays([1, 0], pickled).phones == ["ʃ", "z"]


def test_pickled_text_is_read(read_arrays):
    assert read_arrays([0], text=np.array("Hello.", object)).text == "Hello."


class FileCreatingObject:
    def __reduce__(self):
        return Path.touch, (Path("ran"),)


@pytest.mark.parametrize(
    "table", [[FileCreatingObject()], [1, 2], ["a b"], [""], {10**9: "z"}, {"a": "b"}]
)
def test_invalid_phone_table_is_refused_without_running_code(
    read_arrays, table, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(VoiceLoopError, match="no table of phones"):
        read_arrays([0], code2phone=table)
    assert not Path("ran").exists()
