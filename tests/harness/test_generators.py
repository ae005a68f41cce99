"""AES and SHAKE-256 against the published vectors, as the package cryptography-vectors has them."""

import cryptography_vectors
import pytest

from toruslab import _core


def vectors(path, needed):
    """The paragraphs of the file that have the field `needed`."""
    with cryptography_vectors.open_vector_file(path, "r") as file:
        paragraphs = file.read().replace("\r", "").split("\n\n")
    lines = ([line for line in text.splitlines() if line[:1].isalpha()] for text in paragraphs)
    cases = [dict(line.split(" = ") for line in paragraph) for paragraph in lines]
    found = [case for case in cases if needed in case]
    assert found
    return found


def keystream(key, block, length, kernel):
    index, counter = (int.from_bytes(half) for half in (block[:8], block[8:]))
    return _core.aes_ctr(bytes.fromhex(key), index, counter, length, kernel)


@pytest.mark.parametrize("kernel", _core.available_kernels())
def test_aes(kernel):
    for name in ("GFSbox", "KeySbox", "VarKey", "VarTxt", "MMT"):
        for case in vectors(f"ciphers/AES/ECB/ECB{name}128.rsp", "CIPHERTEXT"):
            plain = bytes.fromhex(case["PLAINTEXT"])
            blocks = (plain[at : at + 16] for at in range(0, len(plain), 16))
            cipher = b"".join(keystream(case["KEY"], block, 16, kernel) for block in blocks)
            assert cipher.hex() == case["CIPHERTEXT"]
    for case in vectors("ciphers/AES/CTR/aes-128-ctr.txt", "CIPHERTEXT"):
        plain = bytes.fromhex(case["PLAINTEXT"])
        stream = keystream(case["KEY"], bytes.fromhex(case["IV"]), len(plain), kernel)
        cipher = bytes(a ^ b for a, b in zip(plain, stream, strict=True))
        assert cipher == bytes.fromhex(case["CIPHERTEXT"])


@pytest.mark.parametrize("name", ["ShortMsg", "LongMsg", "VariableOut"])
def test_shake256(name):
    for case in vectors(f"hashes/SHAKE/SHAKE256{name}.rsp", "Output"):
        message = b"" if case.get("Len") == "0" else bytes.fromhex(case["Msg"])
        assert _core.shake256(message, len(case["Output"]) // 2).hex() == case["Output"]


def test_bad_arguments_are_refused():
    with pytest.raises(_core.ParameterError, match="AES key is 15, but must be 16"):
        _core.aes_ctr(bytes(15), 0, 0, 16, "portable")
    with pytest.raises(_core.ParameterError, match="limit"):
        _core.shake256(b"", 1 << 60)
