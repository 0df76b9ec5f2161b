import pytest

from cbr.ingest.ontologies import read_ontology

ICD = """code,parent,label
001-139,,Infections
008,001-139,Intestinal infections
008.8,008,Viral enteritis
038,001-139,Septicemia
038.9,038,Unspecified septicemia
041,001-139,Bacterial infection
041.0,041,Streptococcus
088,001-139,Arthropod-borne diseases
240-279,,Endocrine diseases
244,240-279,Hypothyroidism
250,240-279,Diabetes mellitus
250.0,250,Diabetes without complication
250.00,250.0,"Type II, controlled"
250.01,250.0,"Type I, controlled"
250.03,250.0,"Type I, uncontrolled"
250.4,250,Diabetes with renal manifestations
320-389,,Sense organs
386,320-389,Meniere's disease
389,320-389,Hearing loss
390-459,,Diseases Of The Circulatory System
410,390-459,Myocardial infarction
428,390-459,Heart failure
428.0,428,Congestive heart failure
E849,,Place of occurrence
E849.7,E849,Residential institution
V01,,Contact
V01.1,V01,Contact with tuberculosis
"""


@pytest.fixture
def write(tmp_path):
    def write_file(name, text):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write_file


@pytest.fixture
def load(write):
    return lambda name, text, **options: read_ontology(write(name, text), **options)


@pytest.fixture
def icd(write):
    return write("icd.csv", ICD)


@pytest.fixture(scope="session")
def parents():
    """An ontology's hierarchy as {id: its parents' ids}."""
    return lambda o: {i: {o.ids[p] for p in o.parents(c)} for c, i in enumerate(o.ids)}
