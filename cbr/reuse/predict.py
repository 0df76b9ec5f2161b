"""The default reuse step."""

from cbr.reuse.prediction import Prediction
from cbr.reuse.question import Question
from cbr.reuse.vote import weighted_vote


def predict(question: Question) -> list[Prediction]:
    """A prediction for each query, by the model in use."""
    return weighted_vote(question)
