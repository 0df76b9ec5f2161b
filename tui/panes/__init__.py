"""The tabs of the main screen, one for each job. Each is imported when it is first shown."""

#: By name: the class, and one line for the command palette.
PANES = {
    "Find": ("find.FindPane", "Find the most similar past patients"),
    "Cases": ("cases.CasesPane", "Browse the cases, and pick one"),
    "Wound": ("wound.WoundPane", "A photo's tissues, size and healing"),
    "ABR": ("abr.AbrPane", "Traces, peaks and the hearing threshold"),
    "Expert": ("expert.ExpertPane", "Clusters, pairs, weights and ontologies"),
    "Quality": ("quality.QualityPane", "Completeness, doubtful cases and the latest evaluation"),
    "Practice": ("practice.PracticePane", "Call a hidden outcome, then see what happened"),
}
