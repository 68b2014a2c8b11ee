"""The words for how green the trunk was in a week, and how long its jobs stayed red."""

from mining.analytics.trunk_weeks import PlatformWeeks, TrunkWeek
from mining.present import health, phrases
from mining.text.figures import counted, joined, percent

HEADINGS = ("Green trunk runs", "Red to green (median)", "Red at the week's end", "Oldest with no owner")
# With fewer, one job decides the median.
_FEWEST_FOR_MEDIAN = 5
_DAY = 86400


def cells(weeks: PlatformWeeks) -> list[tuple[str, str]]:
    """For each of `HEADINGS`: this week's figure, and last week's or nothing."""
    figures = (_green, _time_to_green, _red, _oldest)
    now = [figure(weeks.now) for figure in figures]
    now[-1] = joined(now[-1], weeks.now.oldest and health.named([weeks.now.oldest]), between=": ")
    return [(this, figure(weeks.before) if weeks.before else "") for this, figure in zip(now, figures, strict=True)]


def _green(week: TrunkWeek) -> str:
    if week.runs < phrases.FEWEST_FOR_PERCENT:
        return f"{week.green_runs:,} of {week.runs:,}"
    return f"{percent(week.green_runs / week.runs)} of {week.runs:,}"


def _time_to_green(week: TrunkWeek) -> str:
    if week.seconds_to_green is None:
        return "none recovered" if not week.first_passes else f"unknown ({counted(week.first_passes, 'job')})"
    time = "too few" if week.recoveries < _FEWEST_FOR_MEDIAN else _duration(week.seconds_to_green)
    return f"{time} ({counted(week.recoveries, 'job')})"


def _red(week: TrunkWeek) -> str:
    return counted(week.red_jobs, "job") if week.red_jobs else "none"


def _oldest(week: TrunkWeek) -> str:
    if week.oldest is None:
        return "none"
    if week.oldest["seconds"] < 60:
        return "just turned red"
    # Whole days, so that "or more" is true, and a week later it is 7 more.
    seconds = week.oldest["seconds"]
    seconds -= seconds % _DAY if seconds >= 2 * _DAY else 0
    return joined(_duration(seconds), not week.oldest["passes_before"] and "or more", between=" ")


def _duration(seconds: float) -> str:
    if seconds < 90 * 60:
        return counted(round(seconds / 60), "minute")
    return counted(round(seconds / 3600), "hour") if seconds < 47.5 * 3600 else counted(round(seconds / _DAY), "day")
