"""Runs X-schemas in the world: episodes, exploration, action recognition and clips.

Importing this package imports neither PyBullet nor SNAKES.
"""

from praxeme.core.episode import Episode
from praxeme.execution.rendering import format_episode_html

Episode.html_formatter = format_episode_html
