import base64
import pickle

import numpy as np
import pytest
import tokendraw as td


def test_a_list_of_tokens():
    made = td.Vocabulary(["é", b"\xff", "", "x"], np.array([2]), {"<end>": 2}, drops_first_space=True)
    for vocabulary in made, pickle.loads(pickle.dumps(made)):
        assert list(vocabulary) == ["é".encode(), b"\xff", b"", b"x"]
        assert (vocabulary.stop_ids, vocabulary.special_tokens) == ([2], {"<end>": 2})
        assert (len(vocabulary), vocabulary.mask_words) == (4, 1)
        assert vocabulary.decode([0, 2, 1, 3]) == "é\ufffdx"
    with pytest.raises(td.Error, match="token 4 is outside"):
        made.decode([4])


def test_a_tiktoken_file(o200k_path):
    vocabulary = td.Vocabulary.from_tiktoken(o200k_path, stop_ids=[199999], special_tokens={"<x>": 200001})
    assert (len(vocabulary), vocabulary.stop_ids) == (200002, [199999])
    assert vocabulary.special_tokens == {"<x>": 200001}
    for line in o200k_path.read_text().splitlines()[::97]:
        token, id = line.split()
        assert vocabulary[int(id)] == base64.b64decode(token)


def test_a_tokenizer_in_each_form(tokenizer, tmp_path):
    text = "Grüße, 世界!\n\t🙂"
    vocabulary = td.Vocabulary.from_tokenizer(tokenizer)
    assert (len(vocabulary), vocabulary.stop_ids) == (len(tokenizer), [tokenizer.eos_token_id])
    assert vocabulary.decode(tokenizer.encode(text)) == text
    tokenizer.backend_tokenizer.save(str(tmp_path / "tokenizer.json"))
    for source in tokenizer.backend_tokenizer, tmp_path, str(tmp_path / "tokenizer.json"):
        other = td.Vocabulary.from_tokenizer(source, 7, stop_tokens=tokenizer.eos_token)
        assert other.stop_ids == sorted([7, tokenizer.eos_token_id])
        assert other.decode(tokenizer.encode(text)) == text


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: td.Vocabulary([]), "no tokens"),
        (lambda: td.Vocabulary(["a"], [1]), "stop id 1"),
        (lambda: td.Vocabulary({"a": 0}), "from_tokenizer"),
        (lambda: td.Vocabulary([1]), "expected str or bytes"),
        (lambda: td.Vocabulary.from_tokenizer(object()), "has no tokenizer.json"),
        (lambda: td.Vocabulary.from_tiktoken(__file__), "line 1"),
    ],
)
def test_a_bad_vocabulary_is_named(make, message):
    with pytest.raises(td.Error, match=message):
        make()
