"""Models of the objective, and the choice of trials by them. They know only spaces and rows."""

from linkmix.surrogates.candidates import Candidates
from linkmix.surrogates.encoding import Encoding
from linkmix.surrogates.front_model import FrontModel
from linkmix.surrogates.process import GaussianProcess
from linkmix.surrogates.score_model import ScoreModel

__all__ = ["Candidates", "Encoding", "FrontModel", "GaussianProcess", "ScoreModel"]
