"""Topic models for a finished corpus. docs/study.md is the manual."""

from tingchao.core.settings import Settings
from tingchao.study.corpus.documents import Corpus, read_corpus
from tingchao.study.evaluation import Result, evaluate
from tingchao.study.fitting import fit
from tingchao.study.options import Options
from tingchao.study.progress import Progress
from tingchao.study.study import Study

__all__ = ["Corpus", "Options", "Progress", "Result", "Settings", "Study", "evaluate", "fit", "read_corpus"]
