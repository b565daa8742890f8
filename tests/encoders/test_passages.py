from itertools import pairwise

import open_clip
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from fusion.encoders.identity import DEFAULT_ENCODER
from fusion.encoders.passages import split_passages

PHRASES = (
    "the left main gear collapsed", "NOSED OVER IN A DITCH", "P/N 0541198-2", "N252G", "1,250 ft",
    "https://example.org/a_b?c=1", "el avión se salió de la pista", "Bölkow", "§ 91.103",
    "直升机在山区降落时侧翻", "发动机叶片断裂，机组返航。", "отказ двигателя", "エンジン故障", "✈️",
)  # fmt: skip
GAPS = (" ", "", ". ", ",", "\n\n", "\t", " - ", "。")
reports = st.lists(st.tuples(st.sampled_from(PHRASES), st.sampled_from(GAPS)), max_size=60).map(
    lambda pairs: "".join(phrase + gap for phrase, gap in pairs)
)


def passages(text, budget):
    return [text[start:end] for start, end in split_passages(text, lambda word: 1, budget)]


def assert_covered(text, spans):
    assert "".join("".join(text[a:b] for a, b in spans).split()) == "".join(text.split())
    assert all(end <= start for (_, end), (start, _) in pairwise(spans))


@given(st.text() | reports, st.integers(17, 80))
def test_passages_cover_any_text_once_and_within_the_budget(text, budget):
    spans = list(split_passages(text, lambda word: len(word.strip()), budget))
    assert_covered(text, spans)
    assert all(0 < len("".join(text[a:b].split())) <= budget for a, b in spans)


def test_a_passage_ends_with_a_sentence_only_if_that_leaves_it_nearly_full():
    assert passages("a b c d e f g. h i j", 8) == ["a b c d e f g.", "h i j"]
    assert passages("a b. c d e f g h i j", 8) == ["a b. c d e f g h", "i j"]


@pytest.fixture(scope="module")
def tokenizer(real_encoder):
    return open_clip.get_tokenizer(f"local-dir:{DEFAULT_ENCODER.folder()}")


@given(text=reports)
@example(text="飞机在着陆时冲出跑道起落架折断机翼受损" * 40)
@example(text="0123456789" * 50)
def test_the_real_tokenizer_cuts_nothing_off_a_passage(real_encoder, tokenizer, text):
    spans = real_encoder.split(text)
    assert_covered(text, spans)
    for start, end in spans:
        tokens = tokenizer.encode(text[start:end], add_special_tokens=True)
        assert len(tokens) <= tokenizer.context_length


def test_passages_of_prose_are_nearly_full(real_encoder, tokenizer):
    text = "The airplane bounced in a gust, left the runway and nosed over in a ditch. " * 30
    *full, _ = (len(tokenizer.encode(text[a:b])) for a, b in real_encoder.split(text))
    assert min(full) > 0.7 * tokenizer.context_length
