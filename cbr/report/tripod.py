"""What TRIPOD+AI asks of a paper that no program can know, in our own words."""

from cbr.stats.sheet import Sheet

_LEFT_TO_THE_AUTHOR = {
    "Title and abstract": "Say that a prediction model was developed or evaluated, for whom and "
    "for what outcome.",
    "Background and objectives": "The clinical need, the intended users and moment of use, "
    "existing models, and known health inequalities.",
    "Data": "Where the data came from, why they suit the purpose, and their dates.",
    "Participants": "The setting, the centres, who was eligible, and the treatments received.",
    "Data preparation": "Any cleaning and checking before the import, and whether it differed "
    "between groups.",
    "Outcome": "Its definition and time horizon, who assessed it, and whether blind to the "
    "predictors.",
    "Predictors": "Why these, and how and when each was measured. Confirm that all were known "
    "at the moment of prediction.",
    "Sample size": "How it was arrived at, and why it is enough.",
    "Missing data": "Why values and outcomes are missing.",
    "Analytical methods": "Why these methods and settings, any tuning done outside this run, and "
    "how differences between centres were handled.",
    "Class imbalance": "If classes were weighted or resampled: why, how, and any recalibration.",
    "Fairness": "Which groups matter, and what was done about differences between them.",
    "Model output": "The threshold for action and its reason. Labels here are the likeliest class.",
    "Training against evaluation": "How the data of the two differ in setting, eligibility, "
    "outcome and predictors.",
    "Ethics": "The approving body, and consent or its waiver.",
    "Open science": "Funding, conflicts of interest, protocol, registration, and access to the "
    "data and code.",
    "Patient and public involvement": "What part they took, if any.",
    "Participants' characteristics": "Demographics and key predictors, overall and by source or "
    "setting, and the length of follow-up. For the figures, run: cbr stats",
    "Model specification": "How others can obtain the final model, and any updating of it.",
    "Discussion": "Interpretation, limitations, how poor or absent inputs should be handled in "
    "care, what skill users need, and the next steps for research.",
}

CHECKLIST = Sheet(
    "TRIPOD+AI: left to the author",
    ["Topic", "Still to report"],
    [list(item) for item in _LEFT_TO_THE_AUTHOR.items()],
    "This report gives the flow of patients, events, missingness, methods and performance. "
    "Check the paper against the official TRIPOD+AI checklist.",
)
