"""Recognising the columns that would identify a person, by their names and their values."""

import re
from collections import Counter
from itertools import islice

from casebases.dates import readings
from casebases.names import name_words
from casebases.values import NO, YES, match_key

_PERSON = (
    r"(patient|pat|pt|subject|participant|person|client|full|first|last|given|family|middle|maiden"
    r"|birth|sur|fore|nick|preferred|legal|f|l|m|s|of|nextofkin|kin|nok|emergency|contact|mother"
    r"|father|parent|guardian|spouse|carer|child|doctor|gp|physician|surgeon|clinician|nurse"
    r"|consultant|attending|provider|resident|referrer|staff|user|baby|infant)"
)
#: Whoever is named in one of these columns is a person, however often the name recurs.
_STAFF = re.compile(
    r".*(doctor|gp|physician|surgeon|clinician|consultant|attending"
    r"|(seen|entered|referred|signed)by)"
)
_ROLE_WORD = re.compile(
    r"(?i)\b(no|not|type|contact|care|medicine|surgery|surgeon|general|nurse|doctor|registrar"
    r"|practice|clinic|hospital|department|team|unit|infection|disease|injury|failure)\b"
)
_NUMBER = r"(no|nr|num|nbr|number|id)"
#: Each is matched against a column's words run together, such as `patientlastname`.
_NAME = re.compile(
    rf"{_PERSON}*(names?|initials){_PERSON}*|(vor|nach)name|(pre)?nom|nombre|(cog)?nome|apellidos?"
    r"|(voor|achter)?naam"
)
_BIRTH = re.compile(
    rf"{_PERSON}*(dob|birthdate|birthday|dateofbirth|datebirth|birthdt|born)(dt|date|time)*"
    r"|brthdtc?|geburtsdatum|geboortedatum|(fecha|dat[ae])(de|di)?(nacimiento|naissance|nascita)"
)
_SCHEME = re.compile(
    rf".*(socialsecurity|medicalrecord|passport|nationalinsurance|nationalid|driverslicen[sc]e)"
    r"(?!count).*"
    rf"|.*(nhs|chi|insurance|policy|account|acct|medicare|medicaid|licen[sc]e|member){_NUMBER}"
    rf"|{_PERSON}*(mrn|ssn|nhs){_NUMBER}?"
)
#: These name a site as often as a person's record, so the values must nearly all differ.
_RECORD = re.compile(rf"{_PERSON}*(hospital|hosp|record|rec|chart|unit|file)(no|nr|num|number)")
#: These are also words and abbreviations, so the values must look like numbers that were issued.
_OWN_NUMBER = r"urn?|mr|e?mpi|hn|uhid|ipp|cpr|bsn|nhi|chi|folder|reg|registration|chart"
_ISSUED = re.compile(
    rf"{_PERSON}*({_OWN_NUMBER}|csn|fin|accession|fallnummer|cell|contact){_NUMBER}?"
)
_ISSUED_VALUE = re.compile(r"[A-Za-z]{0,4}[-/ ]?\d(?:[-/ ]?\d){4,}[A-Za-z]?")
_CONTACT_WORDS = frozenset(
    {"address", "addr", "street", "phone", "telephone", "tel", "mobile", "cellphone", "fax"}
    | {"email", "mail", "postcode", "postal", "zip", "zipcode", "mrn", "ssn", "dob"}
    | {"phonenumber", "emailaddress", "homephone", "streetaddress", "homeaddress", "postalcode"}
)
_CONTACT_VALUE = re.compile(
    r"[^@\s]+@[^@\s]+\.[a-z]{2,}"
    r"|\d{3}-\d\d-\d{4}|\(?\d{3}\)?[-. ]\d{3}[-. ]\d{4}|(\+\d{1,3} ?|0)\d{1,4} \d{3,4} ?\d{3,4}"
    r"|\d{1,5}[a-z]? [a-z .']+ (street|st|road|rd|avenue|ave|lane|ln|drive|way|close|blvd)\b.*",
    re.IGNORECASE,
)
_FULL_NAME = re.compile(
    r"[A-ZÀ-Ý][^\W\d_]+[-'.]?[^\W\d_]*(,? [A-ZÀ-Ý][^\W\d_]*[-'.]?[^\W\d_]*){1,3}"
)
_SAMPLE = 200


def is_record_number(name: str) -> bool:
    """Whether an identifier of this name is one that no two people share."""
    joined = "".join(name_words(name))
    found = re.search(rf"mrn|record|nhs|chart|ssn|hosp|^({_OWN_NUMBER}){_NUMBER}?$", joined)
    return bool(found) and "name" not in joined


def needs_case(counts: Counter[str]) -> bool:
    """Whether these ids use capitals and small letters as different signs, as base 62 does."""
    sample = [text for text in islice(counts, 5 * _SAMPLE) if " " not in text]
    if sum(bool(re.search("[a-z].*[A-Z]", text[:200])) for text in sample) > len(sample) / 5:
        return True
    letters = set("".join(text for text in sample if len(text) <= 2))
    return sum(letter.islower() and letter.upper() in letters for letter in letters) >= 5


def identifies(name: str, counts: Counter[str]) -> bool:
    """Whether a column with this name and these known values identifies people."""
    sample = [text[:200] for text in islice(counts, _SAMPLE)]
    if sample and all(match_key(text) in YES | NO for text in sample):
        return False  # It says only whether there is a telephone or an address.
    if (bare := re.sub(r"(?<=\w) *[(\[].*[)\]]$", "", name)) != name and identifies(bare, counts):
        return True
    words = name_words(name)
    joined = "".join(words)

    def most(found: list[object]) -> bool:
        return sum(map(bool, found)) >= 0.7 * len(sample)

    long = most([len(text) >= 4 for text in sample])
    varied = len(counts) > 0.2 * counts.total()
    if _NAME.fullmatch(joined) or _SCHEME.fullmatch(joined):
        return True
    if _BIRTH.fullmatch(joined) and (joined != "born" or most([readings(t) for t in sample])):
        return True
    if _CONTACT_WORDS.intersection(words) and long:
        is_word = most([text.replace(" ", "").isalpha() for text in sample])
        return not is_word or bool({"address", "addr"}.intersection(words)) or words[-1] == "street"
    if _RECORD.fullmatch(joined) and long and varied:
        return True
    if not sample:
        return False
    if _ISSUED.fullmatch(joined) and varied and most([_ISSUED_VALUE.fullmatch(t) for t in sample]):
        return not _is_cell_count(joined, sample)
    if joined in ("first", "last") and len(counts) > 4:
        return most([text.istitle() and not re.search(r"\d", text) for text in sample])
    is_personal = (
        (varied and re.fullmatch(f"{_PERSON}+|who|paciente", joined))
        or (len(counts) > 3 and _STAFF.fullmatch(joined))
        or len(counts) == counts.total() >= 20
    )
    return most([_CONTACT_VALUE.fullmatch(text) for text in sample]) or bool(
        is_personal and most([_FULL_NAME.fullmatch(t) and not _ROLE_WORD.search(t) for t in sample])
    )


def _is_cell_count(joined: str, sample: list[str]) -> bool:
    return "cell" in joined and min(map(len, sample)) < 10
