"""What each feature counts, in log-odds. `make fit` writes this file."""

from bot.diagnosis.rank.features import LineFeatures, StepFeatures

LINE_WEIGHTS = LineFeatures(
    is_labelled=2.2,
    demands=1.6,
    is_sentence=0.5,
    detail=1.4,
    is_vague=-1.4,
    advises=-1.6,
    is_routine=-1.4,
    is_not_prose=-0.9,
    earlier_choices=-1.4,
)
STEP_WEIGHTS = StepFeatures(
    is_verdict=7.1,
    is_known=1.7,
    follows_another_error=-1.8,
    explains_consequence=2.3,
    adds_nothing=-1.5,
    is_first_verdict=1.2,
    verdicts_before=-3.0,
    opens_errors=1.5,
    share_of_alarms=1.5,
    wrappers_before=-0.8,
    is_last_message=2.2,
    output_after=-0.6,
    seconds_after=-0.7,
)
