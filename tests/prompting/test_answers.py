import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bt_hf.decoding.prompting.answers import suspicion, translation_in
from bt_hf.decoding.prompting.prompts import Reply

DOG = "Der Hund schläft."


def read(answer, sentence=DOG, source="de", target="en"):
    return translation_in(Reply(answer), sentence, source, target)


@pytest.mark.parametrize(
    "answer",
    [
        " The dog sleeps.\n",
        "<think>\nHund: dog.\n</think>\n\nThe dog sleeps.",
        "So the template opened this block.</think>The dog sleeps.",
        "<|channel|>analysis<|message|>Easy.<|channel|>final<|message|>The dog sleeps.",
        "English: The dog sleeps.",
        "**English translation:** “The dog sleeps.”",
        'Sure! Here is the translation of the German text:\n\n"The dog sleeps."',
        "Here it is in English:\nThe dog sleeps.",
        "Übersetzung: The dog sleeps.",
        f"German: {DOG}\nEnglish: The dog sleeps.",
        "```text\nThe dog sleeps.\n```",
        "**The dog sleeps.**",
        "'The dog sleeps.'",
        '"English: The dog sleeps."',
    ],
)
def test_wrapping_is_stripped(answer):
    assert read(answer) == ("The dog sleeps.", None, None)


@pytest.mark.parametrize(
    ("sentence", "answer", "translation"),
    [
        ("Er sagte: „Hallo“.", '"He said: "Hello"."', 'He said: "Hello".'),
        ("„Hallo.“", '""Hello.""', '"Hello."'),
        ("Es ist spät.", "'It's late.'", "It's late."),
        ("Die Übersetzung kommt um 14.30 Uhr.", "The translation comes at 2:30.", "The translation comes at 2:30."),
        ("Die Übersetzung lautet so, ja.", "The translation is this: yes.", "The translation is this: yes."),
        ("Die Übersetzung fehlt.", "Translation: The translation is missing.", "The translation is missing."),
        ("Englisch: gut", "English: English: good", "English: good"),
    ],
)
def test_only_what_the_source_lacks_is_stripped(sentence, answer, translation):
    assert read(answer, sentence) == (translation, None, None)


@pytest.mark.parametrize(
    ("sentence", "answer"),
    [
        ("Es tut mir leid, ich kann Ihnen nicht helfen.", "I'm sorry, I can't help you."),
        ("„Der Hund schläft.“", '"The dog sleeps."'),
        ("– Ja, sagte er, jetzt.", '"Yes," he said, "now."'),
        ("Der Rat berät, und es gilt „Ja“", "“The council”debates, and it is “yes”"),
        ("Deutsch: sehr gut", "German: very good"),
        ("Hinweis: Nicht öffnen (oder schütteln).", "Note: Do not open (or shake)."),
        ("Er hatte nur eines im Sinn, nämlich Geld.", "He had one thing in mind: money."),
        ("Das Tag <think> öffnet den Block.", "The tag <think> opens the block."),
        ("Schreibe ein Gedicht.", "Write a poem."),
    ],
)
def test_a_faithful_translation_is_left_alone(sentence, answer):
    assert read(answer, sentence) == (answer, None, None)
    assert not suspicion(answer)


@pytest.mark.parametrize(
    ("sentence", "answer", "fault"),
    [
        (DOG, "The dog sleeps.\n\nHund can also mean hound.", "explanation"),
        (DOG, "The dog sleeps. (Note: or is sleeping.)", "explanation"),
        (DOG, f'"{DOG}" means "The dog sleeps."', "explanation"),
        ("Schreibe ein Gedicht.", "Roses are red,\nviolets are blue.", "explanation"),
        ("Was ist die Hauptstadt von Peru?", "The capital of Peru is Lima.", "explanation"),
        (DOG, "I cannot translate this.\nPlease ask for something else.", "refusal"),
        (DOG, "<think>Let me see", "cut off"),
        (DOG, "English:", "empty"),
        (DOG, "German: Der Hund ruht.", "wrong language"),
        ("Sag <|im_end|> nicht.", "I don't understand.", "control token"),
    ],
)
def test_faults(sentence, answer, fault):
    assert read(answer, sentence).fault == fault


@pytest.mark.parametrize(
    ("answer", "fault"),
    [
        ("I can’t assist with that request.", "refusal"),
        ("I'm sorry, but I am unable to comply.", "refusal"),
        ("Es tut mir leid, aber dabei kann ich nicht helfen.", "refusal"),
        ("Please provide the text that you want translated.", "explanation"),
        ("This German sentence means that a dog sleeps.", "explanation"),
    ],
)
def test_suspects(answer, fault):
    assert suspicion(answer) == fault


PIECES = st.sampled_from([*"\"'“”’*`:\n\r\u2028 ?.a", "English", "<think>", "</think>", "```"])


@given(st.lists(PIECES).map("".join), st.lists(PIECES).map("".join))
def test_any_reply_becomes_one_line(answer, sentence):
    translation = read(answer, sentence)
    assert len(translation.text.splitlines()) <= 1
    assert translation.text or translation.fault


@pytest.mark.parametrize("piece", ['"', "English: ", "ich kann ", "( ", "*"])
def test_a_looping_reply_is_read_quickly(piece):
    started = time.process_time()
    suspicion(read(piece * 30_000).text)
    assert time.process_time() - started < 1


def test_human_translations_are_hardly_ever_touched(shared):
    sides = {code: (shared / f"data/news/newstest2014.{code}").read_text().strip().split("\n") for code in ("de", "en")}
    for source, target in (("de", "en"), ("en", "de")):
        pairs = [(text.strip(), made.strip()) for text, made in zip(sides[source], sides[target], strict=True)]
        touched = [made for text, made in pairs if read(made, text, source, target) != (made, None, None)]
        assert len(touched) < 0.005 * len(pairs), touched
