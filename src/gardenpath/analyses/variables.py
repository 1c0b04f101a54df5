"""The values of a formula's expressions, for each word or for each measurement."""

import numpy as np

from gardenpath.analyses.observations import Observations
from gardenpath.analyses.word_table import WordTable
from gardenpath.core.errors import InputError
from gardenpath.stats.expressions import Evaluator


class Variables:
    """With ``measurements``, an expression may also use the columns that vary within a word.

    ``fill_lags`` makes a lag 0 where there is no earlier word.
    """

    def __init__(
        self, words: WordTable, *, fill_lags: bool = False, measurements: Observations | None = None
    ) -> None:
        self._words, self._fill_lags, self._measurements = words, fill_lags, measurements
        self._by_word = Evaluator(words.rows, "in a formula", self._lag)
        self._places = measurements.places if measurements else np.arange(len(words))
        self._earlier: dict[int, np.ndarray] = {}
        self._known: dict[str, tuple[np.ndarray, bool]] = {}
        self.used: dict[str, None] = {}

    def __len__(self) -> int:
        return len(self._places)

    def __call__(self, expression: str) -> np.ndarray:
        values, is_by_word = self._evaluated(expression)
        return values[self._places] if is_by_word else values

    def _evaluated(self, expression: str) -> tuple[np.ndarray, bool]:
        if expression not in self._known:
            evaluator = self._by_word
            try:
                evaluator.used.clear()
                self._known[expression] = evaluator(expression), True
                self._words.order.check_constant(evaluator.used)
            except InputError:
                if self._measurements is None:
                    raise
                evaluator = Evaluator(self._measurements.table, "in a formula")
                self._known[expression] = evaluator(expression), False
            self.used |= evaluator.used
        return self._known[expression]

    def spills_over(self, expression: str) -> bool:
        """A position's lag is only the position less one, and a reader's age has none."""
        values, is_by_word = self._evaluated(expression)
        if not is_by_word or values.dtype.kind != "f" or expression.startswith("lag("):
            return False
        return len(values) < 2 or np.mean(np.diff(values) == 1) <= 0.6

    def of_words(self, expression: str) -> np.ndarray:
        return self._evaluated(expression)[0]

    def lagged(self, by_word: np.ndarray, steps: int) -> np.ndarray:
        return self._lag(by_word, steps)[self._places]

    @property
    def lacks_earlier_words(self) -> np.ndarray:
        return np.any([rows < 0 for rows in self._earlier.values()], axis=0)[self._places]

    def _lag(self, values: np.ndarray, steps: int) -> np.ndarray:
        if steps not in self._earlier:
            self._earlier[steps] = self._words.earlier(steps)
        lagged = np.append(values, np.nan)[self._earlier[steps]]
        return np.nan_to_num(lagged) if self._fill_lags else lagged
