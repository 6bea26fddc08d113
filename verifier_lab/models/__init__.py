"""Real models: any server that speaks the OpenAI chat API."""

from verifier_lab.agents.cast import Cast
from verifier_lab.agents.loop import AgentLoop
from verifier_lab.agents.messages import Call, Model, Piece, Reply, Scripted, Turn
from verifier_lab.models.endpoint import Endpoint

__all__ = ["AgentLoop", "Call", "Cast", "Endpoint", "Model", "Piece", "Reply", "Scripted", "Turn"]
