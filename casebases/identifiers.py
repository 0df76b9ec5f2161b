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
    r"|father|parent|guardian|spouse|carer|child|doctor|gp|physician|surgeon|clinician|nurse)"
)
_NUMBER = r"(no|nr|num|nbr|number|id)"
#: Each is matched against a column's words run together, such as `patientlastname`.
_NAME = re.compile(rf"{_PERSON}*(names?|initials){_PERSON}*|(vor|nach)name|(pre)?nom|nombre")
_BIRTH = re.compile(rf"{_PERSON}*(dob|birthdate|birthday|dateofbirth|datebirth|birthdt|born)")
_SCHEME = re.compile(
    rf".*(socialsecurity|medicalrecord|passport|nationalinsurance|nationalid|driverslicen[sc]e).*"
    rf"|.*(nhs|chi|insurance|policy|account|acct|medicare|medicaid|licen[sc]e|member){_NUMBER}"
    rf"|{_PERSON}*(mrn|ssn|nhs){_NUMBER}?"
)
#: These name a site as often as a person's record, so the values must nearly all differ.
_RECORD = re.compile(rf"{_PERSON}*(hospital|hosp|record|rec|chart|unit|file)(no|nr|num|number)")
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
    return (
        bool(re.search("mrn|record|nhs|chart|ssn|hosp", name.lower()))
        and "name" not in name.lower()
    )


def identifies(name: str, counts: Counter[str]) -> bool:
    """Whether a column with this name and these known values identifies people."""
    sample = [text[:200] for text in islice(counts, _SAMPLE)]
    if sample and all(match_key(text) in YES | NO for text in sample):
        return False  # It says only whether there is a telephone or an address.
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
        return not is_word or bool({"address", "addr", "street"}.intersection(words))
    if _RECORD.fullmatch(joined) and long and varied:
        return True
    if not sample:
        return False
    is_personal = re.fullmatch(f"{_PERSON}+", joined) or len(counts) == counts.total() >= 20
    return most([_CONTACT_VALUE.fullmatch(text) for text in sample]) or bool(
        is_personal and varied and most([_FULL_NAME.fullmatch(text) for text in sample])
    )
