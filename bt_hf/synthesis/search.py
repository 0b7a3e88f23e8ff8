"""The search that a recipe's method asks of the backward model."""

from bt_hf.decoding.decoder import Search
from bt_hf.decoding.prompting import PromptedModel
from bt_hf.models import Model
from bt_hf.recipe.generation import GenerateSettings, SearchName


def search_of(settings: GenerateSettings, backward: Model | PromptedModel) -> tuple[Search, SearchName]:
    """The search and its name. One that the model cannot do is refused."""
    if isinstance(backward, PromptedModel):
        return backward.search(settings)
    searches = {
        "beam": Search(beam_size=settings.chosen_beam_size),
        "greedy": Search(),
        "top-k": Search(sample_from=settings.top_k),
        "sampling": Search(sample_from=0),
    }
    return searches[settings.chosen_search], settings.chosen_search
