"""What a source leaves open, and the one error that shows the array behind each answer."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from arrayon.data.relational import RelationalArray
from arrayon.errors import ArrayonError
from arrayon.reading.options import Options, spelled

MOST_CHOICES = 8
TRIAL_SECONDS = 10
"""Of processor time. Each trial reads the source again, and nobody waits long for an error."""
_SHOWN_CELLS = 3

type Choice = dict[str, Any]
"""Options, by name, that answer a question."""


class OpenQuestionError(ArrayonError):
    """The source can mean several things. The likeliest choice comes first."""

    def __init__(self, doubt: str, *choices: Choice) -> None:
        super().__init__(doubt)
        self.choices = choices[:MOST_CHOICES]


class _Question(NamedTuple):
    doubt: str
    choices: list[Choice]
    """Each with the answers that led to the question."""


class _Trial(NamedTuple):
    answers: Choice
    outcome: str
    refused: bool = False
    questions: tuple[_Question, ...] = ()


def preview(data: RelationalArray) -> str:
    def entry(row: int) -> str:
        cell = tuple(own[position][:30] for own, position in zip(data.labels, data.cells[row], strict=True))
        value = data.values[row]
        return f"{cell} = {repr(data.categories[int(value)][:30]) if data.categories else f'{value:.10g}'}"

    total = [] if data.categories else [f"total {data.values.sum():,.10g}"]
    entries = map(entry, range(min(_SHOWN_CELLS, len(data.cells))))
    return f"{data.describe()}\n      {'; '.join([*total, *entries])}"


def read_or_ask[T](read: Callable[[Options], T], options: Options, show: Callable[[T], str]) -> T:
    """What `read` gives. If it has a question, an error in which all advice has been tried."""
    try:
        return read(options)
    except OpenQuestionError as error:
        question = _question(error, options, {})
    # Outside the handler, whose traceback would keep the first reading in memory.
    raise ArrayonError(_Trials(lambda own: show(read(own)), options).advice(question))


def _question(error: OpenQuestionError, options: Options, answers: Choice) -> _Question:
    """An option that has been given is never offered again."""
    unset = (
        {name: value for name, value in choice.items() if getattr(options, name) is None}
        for choice in error.choices
    )
    return _Question(str(error), [answers | choice for choice in unset if choice])


class _Trials:
    def __init__(self, read: Callable[[Options], str], options: Options) -> None:
        self._read, self._options = read, options
        self._deadline = time.process_time() + TRIAL_SECONDS
        self._tried: dict[str, _Trial] = {}

    def advice(self, first: _Question) -> str:
        """The questions on the way to the likeliest array; that array; and each other choice on the way."""
        likeliest = self._settle(first, {})
        if likeliest.refused:
            further = f"\nWith {spelled(**likeliest.answers)}: {likeliest.outcome}" if first.choices else ""
            return first.doubt + further
        trials = [likeliest, *(self._try(choice) for own in likeliest.questions for choice in own.choices)]
        offers = {spelled(**trial.answers): trial.outcome for trial in trials if not trial.refused}
        lines = [question.doubt for question in likeliest.questions]
        lines.append("Add the options that give the array you mean:")
        return "\n".join(lines + [f"  {answers}\n      {outcome}" for answers, outcome in offers.items()])

    def _settle(self, question: _Question, answers: Choice) -> _Trial:
        """By the first choice that ends in an array."""
        for choice in question.choices:
            if not (trial := self._try(choice)).refused:
                return trial._replace(questions=(question, *trial.questions))
        return self._try(question.choices[0]) if question.choices else _Trial(answers, question.doubt, True)

    def _try(self, answers: Choice) -> _Trial:
        if (key := repr(answers)) not in self._tried:
            found = self._read_with(answers)
            self._tried[key] = self._settle(found, answers) if isinstance(found, _Question) else found
        return self._tried[key]

    def _read_with(self, answers: Choice) -> _Trial | _Question:
        if time.process_time() > self._deadline:
            return _Trial(answers, "not tried, since the source is large")
        options = replace(self._options, **answers)
        try:
            return _Trial(answers, self._read(options))
        except OpenQuestionError as error:
            return _question(error, options, answers)
        except ArrayonError as error:
            return _Trial(answers, str(error), refused=True)
