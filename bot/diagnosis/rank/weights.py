"""What each feature counts, in log-odds. `make fit` writes this file."""

from bot.diagnosis.rank.features import LineFeatures, StepFeatures

LINE_WEIGHTS = LineFeatures(
    is_labelled=2.1,
    demands=1.6,
    is_sentence=0.6,
    detail=1.5,
    is_vague=-1.4,
    advises=-1.6,
    is_routine=-1.6,
    is_not_prose=-0.9,
    earlier_choices=-1.4,
)
STEP_WEIGHTS = StepFeatures(
    is_verdict=7.1,
    is_known=1.7,
    follows_another_error=-1.7,
    explains_consequence=2.4,
    adds_nothing=-1.5,
    is_first_verdict=1.2,
    verdicts_before=-2.9,
    opens_errors=1.4,
    share_of_alarms=1.6,
    wrappers_before=-0.9,
    is_last_message=2.3,
    output_after=-0.6,
    seconds_after=-0.7,
)
