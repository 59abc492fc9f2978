import pytest

from voiceloop.text import language_detection
from voiceloop.text.language_detection import detect_other_language

SENTENCES = {
    "en-us": "We could not find the key that you left on the table.",
    "de": "Wir konnten den Schlüssel nicht finden, der auf dem Tisch lag.",
    "es": "No pudimos encontrar la llave que dejaste sobre la mesa del comedor.",
    "fr-fr": "Nous n'avons pas trouvé la clé que tu as laissée sur la table.",
    "it": "Non abbiamo trovato la chiave che hai lasciato sul tavolo della cucina.",
    "nl": "We konden de sleutel niet vinden die je op de tafel had gelegd.",
    "pt": "Não conseguimos encontrar a chave que você deixou em cima da mesa.",
    "ru": "Мы не смогли найти ключ, который ты оставил на столе.",
}
ENGLISH_TEXTS = [
    "",
    "Hello.",
    "Ludwig Mies van der Rohe",
    "Rio de Janeiro, Santiago de Compostela, Palma de Mallorca",
    "Café au lait, please.",
    'She said "je ne sais quoi" and left the room.',
    "os.path.join(de, la) == un_set[el]",
    "α β γ",
    "Vladimir (Владимир Иванович) was born there.",
    "Turn left. Proceed north. Destination ahead.",
]


@pytest.mark.parametrize("actual", SENTENCES)
@pytest.mark.parametrize("chosen", SENTENCES)
def test_sentence_is_reported_only_in_another_language(actual, chosen):
    expected = None if actual == chosen else actual
    assert detect_other_language(SENTENCES[actual], chosen) == expected


def test_variants_count_as_one_language():
    assert detect_other_language(SENTENCES["en-us"], "en-gb") is None
    assert detect_other_language(SENTENCES["pt"], "pt-br") is None


@pytest.mark.parametrize("text", ENGLISH_TEXTS)
def test_english_passes_without_loading_model(text, monkeypatch):
    monkeypatch.delattr(language_detection, "_load_identifier")
    assert detect_other_language(text, "en-us") is None


@pytest.mark.parametrize("text", ["Die hard fans die hard.", "Add chile con carne, then salsa."])
def test_english_with_foreign_function_words_passes(text):
    assert detect_other_language(text, "en-us") is None


@pytest.mark.slow
def test_no_false_alarm_on_ljspeech(shared_directory):
    lines = (shared_directory / "reference/ljspeech-metadata.csv").read_text("utf-8").splitlines()
    assert len(lines) == 13_100
    assert not [line for line in lines if detect_other_language(line.split("|")[1], "en-us")]
