"""What each feature counts, in log-odds. `make fit` writes this file."""

from bot.diagnosis.rank.features import LineFeatures, StepFeatures

LINE_WEIGHTS = LineFeatures(
    is_labelled=2.2,
    demands=1.5,
    detail=1.5,
    is_vague=-1.2,
    advises=-1.5,
    is_routine=-1.3,
)
STEP_WEIGHTS = StepFeatures(
    is_verdict=7.8,
    is_known=1.7,
    follows_another_error=-2.0,
    adds_nothing=-1.6,
    verdicts_before=-3.6,
    opens_errors=1.4,
    share_of_alarms=1.6,
    wrappers_before=-1.0,
    is_last_message=2.3,
    output_after=-0.5,
    seconds_after=-0.7,
)
