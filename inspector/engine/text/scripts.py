"""Writing systems: which one a token is in, and what a word is in each."""

from functools import cache

import numpy as np
import regex

from inspector.display import quoted
from inspector.engine.arrays import Indices, before
from inspector.engine.text import code_points, from_code_points
from inspector.engine.text.characters import CODE_POINT_COUNT, CharacterTable
from inspector.errors import InspectorError

# Every script of Unicode 16. The first that matches names the character, so common ones come first.
SCRIPTS = """
Common Latin Han Cyrillic Arabic Inherited Hiragana Katakana Hangul Devanagari Greek Hebrew Thai Bengali Tamil
Adlam Ahom Anatolian_Hieroglyphs Armenian Avestan Balinese Bamum Bassa_Vah Batak Bhaiksuki Bopomofo Brahmi Braille
Buginese Buhid Canadian_Aboriginal Carian Caucasian_Albanian Chakma Cham Cherokee Chorasmian Coptic Cuneiform
Cypriot Cypro_Minoan Deseret Dives_Akuru Dogra Duployan Egyptian_Hieroglyphs Elbasan Elymaic Ethiopic Garay
Georgian Glagolitic Gothic Grantha Gujarati Gunjala_Gondi Gurmukhi Gurung_Khema Hanifi_Rohingya Hanunoo Hatran
Imperial_Aramaic Inscriptional_Pahlavi Inscriptional_Parthian Javanese Kaithi Kannada Kawi Kayah_Li Kharoshthi
Khitan_Small_Script Khmer Khojki Khudawadi Kirat_Rai Lao Lepcha Limbu Linear_A Linear_B Lisu Lycian Lydian
Mahajani Makasar Malayalam Mandaic Manichaean Marchen Masaram_Gondi Medefaidrin Meetei_Mayek Mende_Kikakui
Meroitic_Cursive Meroitic_Hieroglyphs Miao Modi Mongolian Mro Multani Myanmar Nabataean Nag_Mundari Nandinagari
New_Tai_Lue Newa Nko Nushu Nyiakeng_Puachue_Hmong Ogham Ol_Chiki Ol_Onal Old_Hungarian Old_Italic
Old_North_Arabian Old_Permic Old_Persian Old_Sogdian Old_South_Arabian Old_Turkic Old_Uyghur Oriya Osage Osmanya
Pahawh_Hmong Palmyrene Pau_Cin_Hau Phags_Pa Phoenician Psalter_Pahlavi Rejang Runic Samaritan Saurashtra Sharada
Shavian Siddham SignWriting Sinhala Sogdian Sora_Sompeng Soyombo Sundanese Sunuwar Syloti_Nagri Syriac Tagalog
Tagbanwa Tai_Le Tai_Tham Tai_Viet Takri Tangsa Tangut Telugu Thaana Tibetan Tifinagh Tirhuta Todhri Toto
Tulu_Tigalari Ugaritic Vai Vithkuqi Wancho Warang_Citi Yezidi Yi Zanabazar_Square
""".split()  # noqa: SIM905


@cache
def _any_script() -> regex.Pattern[str]:
    """Return a pattern with one group for each script, in their order."""
    return regex.compile("|".join(rf"(\p{{Script={name}}})" for name in SCRIPTS))


@cache
def script_of(character: str) -> str:
    match = _any_script().match(character)
    if match and match.lastindex:
        return SCRIPTS[match.lastindex - 1].replace("_", " ")
    return "Unknown"


def token_script(data: bytes) -> str:
    """Name the scripts of a token's whole characters. Digits, spaces and most symbols are "Common".

    >>> token_script(" мир".encode()), token_script(b"42"), token_script(b"\\xe9")
    ('Cyrillic', 'Common', '')
    """
    found = dict.fromkeys(map(script_of, data.decode("utf-8", "ignore")))
    if not found:
        return ""
    specific = [name for name in found if name not in ("Common", "Inherited")]
    return " + ".join(specific) or "Common"


def script_named(name: str) -> str:
    """Return a script's name as patterns spell it."""
    wanted = name.strip().lower().replace(" ", "_")
    for script in SCRIPTS:
        if script.lower() == wanted:
            return script
    raise InspectorError(
        f"There is no script named {quoted(name)}. Use Unicode's names, such as Devanagari or Han."
    )


def characters_of(name: str) -> str:
    """Return every character of a script."""
    everything = from_code_points(np.arange(CODE_POINT_COUNT, dtype=np.uint32))
    return "".join(regex.findall(rf"\p{{Script={script_named(name)}}}+", everything))


# The scripts that are written without spaces between words.
_UNSPACED = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}\p{Yi}\p{Javanese}\p{Tai_Tham}]"
)
_SEPARATOR = regex.compile(r"[\s\N{ETHIOPIC WORDSPACE}]")

# What a character is to a word.
SEPARATOR = 0
UNSPACED = 1
IN_WORD = 2


def _word_class(character: str) -> int:
    if _SEPARATOR.match(character):
        return SEPARATOR
    return UNSPACED if _UNSPACED.match(character) else IN_WORD


word_classes = CharacterTable(_word_class)


def find_words(text: str, previous: str = "") -> tuple[Indices, Indices]:
    """Return the starts and ends of the words. This is the one definition of a word, for every figure.

    A word is what whitespace separates. In a script that is written without spaces, each character is
    a word, and what clings to it, such as punctuation, is none. `previous` is the character before the
    text: a word that it began is left out.

    >>> [edges.tolist() for edges in find_words("ab, 世界。 c")]
    [[0, 4, 5, 8], [3, 5, 6, 9]]
    """
    own = word_classes(code_points(text))
    edges = word_classes(code_points((previous or " ") + " "))
    classes = np.concatenate((edges[:1], own, edges[1:]))
    is_unspaced = own == UNSPACED
    in_word = own == IN_WORD
    # Stretches that cling are found too, so that starts and ends pair up. Then they are taken out.
    starts = np.flatnonzero(is_unspaced | (in_word & ~before(in_word)))
    ends = np.flatnonzero(is_unspaced | (in_word & (classes[2:] != IN_WORD))) + 1
    is_word = is_unspaced.take(starts) | (classes.take(starts) == SEPARATOR)
    return (starts, ends) if is_word.all() else (starts[is_word], ends[is_word])


def count_words(text: str, previous: str = "") -> int:
    """
    >>> count_words("two words"), count_words("世界 ok"), count_words("ሰላም፡ዓለም"), count_words("o words", "w")
    (2, 3, 2, 1)
    """
    return len(find_words(text, previous)[0])
