"""Rebuilds the shipped weights: `python -m nextcut_training.rebuild PART DATA`.

DATA holds `programmes/`, `footage/`, `talks/`, `podcasts/`, `speech/`, `music/` and
`meetings.jsonl.gz`.
"""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import safetensors.numpy
import safetensors.torch
import typer

from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.checkpoints import (
    SHIPPED_BEATS,
    SHIPPED_NEXT_SHOT,
    SHIPPED_SCALE_HEAD,
    SHIPPED_SHOTS,
    SHIPPED_STORIES,
    SHIPPED_SUBJECTS,
    STARTER_STORIES,
    WEIGHTS,
    load_stories_model,
    save_next_shot_model,
    save_stories_model,
    save_subject_model,
)
from nextcut_engine.encoders.adapters import CONTEXT_ADAPTER, OPENINGS_ADAPTER, TITLE_ADAPTER
from nextcut_engine.encoders.minilm import load_tokenizer
from nextcut_engine.encoders.speech import SHIPPED_SPEECH_HEADS
from nextcut_engine.runtime.task import ProgressReporter, Task
from nextcut_engine.stories.titles.keyphrases import SHIPPED_KEYPHRASES
from nextcut_proto.atomic import write_atomically
from nextcut_proto.values import Progress
from nextcut_training.next_shot import recipes
from nextcut_training.next_shot.loading import read_recordings
from nextcut_training.next_shot.windows import EditedSequence
from nextcut_training.scale.distil import distil
from nextcut_training.shots.examples import filmed_examples, made_up_examples
from nextcut_training.shots.fit import fit_detector
from nextcut_training.shots.footage import read_photos, read_takes
from nextcut_training.speech.heads import encode_examples, fit_heads
from nextcut_training.stories import corpus
from nextcut_training.stories.podcasts import read_show
from nextcut_training.stories.recipes import Corpus, train_from_corpus
from nextcut_training.stories.shorts.context_encoder import (
    VALIDATION_SHOWS,
    label_wording,
    train_context_encoder,
)
from nextcut_training.stories.shorts.openings import read_openings, train_openings_adapter
from nextcut_training.stories.shorts.recipes import train_shorts
from nextcut_training.stories.talk.recipes import train_talk
from nextcut_training.subjects.examples import load_examples
from nextcut_training.subjects.fit import fit_subjects
from nextcut_training.titles.keyphrases import fit_keyphrases, read_titled_recordings
from nextcut_training.titles.writer import read_titled_excerpts, train_title_adapter

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def scale(data: Path, photos: Path, seed: int = 0, output: Path = SHIPPED_SCALE_HEAD) -> None:
    """Distils the shot-scale head. PHOTOS is the folder that scripts/gather_scale_photos.py
    fills.
    """
    photo_paths = sorted(photos.resolve().iterdir())
    head, metrics = distil(AnalysisStore.for_user(), film_paths(data), photo_paths, seed, _task())
    write_atomically(output, safetensors.numpy.save(vars(head)))
    print(json.dumps(vars(metrics), indent=2))


@app.command()
def next_shot(data: Path, seed: int = 0, output: Path = SHIPPED_NEXT_SHOT) -> None:
    """Trains TCC on the programmes."""
    task = _task()
    programmes = read_all_recordings(sorted(data.resolve().glob("programmes/*.npz")), task)
    model = recipes.train_from_scratch(programmes, True, seed, task)
    save_next_shot_model(output, model, (s for r in programmes for s in r.sources))


@app.command()
def stories(data: Path, seed: int = 0, folder: Path = WEIGHTS) -> None:
    """Trains the shipped TruNet, and the starter model that cross-validation needs."""
    store, task = AnalysisStore.for_user(), _task()
    meetings, phrases = (
        corpus.load_meetings(data, store, task),
        corpus.embed_transition_phrases(store, task),
    )
    talks, programmes = (
        corpus.load_talks(data, store, task),
        corpus.load_programmes(data, store, task),
    )
    for index, (name, training_data) in enumerate(
        [
            (STARTER_STORIES.name, Corpus(meetings, [], phrases)),
            (SHIPPED_STORIES.name, Corpus([*meetings, *talks], programmes, phrases)),
        ]
    ):
        sources = {
            source
            for example in (*training_data.transcripts, *training_data.programmes)
            for source in example.sources
        }
        save_stories_model(
            folder / name, train_from_corpus(training_data, seed, task.part(index, 2)), sources
        )


@app.command()
def talk(data: Path, seed: int = 0, folder: Path = WEIGHTS) -> None:
    """Trains the networks for talk, and puts them into both stories models. Run `stories` first."""
    store, task = AnalysisStore.for_user(), _task()
    shows = corpus.load_podcasts(data, store, task)
    trained = train_talk(
        load_stories_model(str(folder / SHIPPED_STORIES.name)).network, shows, seed, task
    )
    sources = {source for show in shows for source in show[0].sources}
    for path in (folder / SHIPPED_STORIES.name, folder / STARTER_STORIES.name):
        model = load_stories_model(str(path))
        model.network.config = replace(
            model.network.config, talk_members=trained.config.talk_members
        )
        model.network.talk = trained.talk
        save_stories_model(path, model.network, model.trained_on | sources)


@app.command()
def shorts(data: Path, seed: int = 0) -> None:
    """Trains the context encoder and TruNet's networks for shorts. Run `talk` first."""
    store, task, rng = AnalysisStore.for_user(), _task(), np.random.default_rng(seed)
    tokenizer = load_tokenizer(CONTEXT_ADAPTER.base.fetch(task))
    shows = [
        label_wording(read_show(path.parent, name), tokenizer, rng)
        for name, path in corpus.training_shows(data).items()
        if name not in VALIDATION_SHOWS
    ]
    adapter, head = train_context_encoder(shows, seed, task)
    # The rest runs the new adapter from its file.
    write_atomically(CONTEXT_ADAPTER.path, safetensors.torch.save(adapter))
    start = load_stories_model(str(SHIPPED_STORIES))
    folds = corpus.load_shorts_folds(data, start.network.config.talk_members, store, task)
    sources = {source for fold in folds for example in fold for source in example.sources}
    trained = train_shorts(start.network, head, folds, seed, task)
    save_stories_model(SHIPPED_STORIES, trained, start.trained_on | sources)


@app.command()
def openings(data: Path, seed: int = 0, output: Path = OPENINGS_ADAPTER.path) -> None:
    """Trains the adapter that takes a second look at the first words of a short."""
    adapter = train_openings_adapter(read_openings(data / "podcasts"), seed, _task())
    write_atomically(output, safetensors.torch.save(adapter))


@app.command()
def titles(data: Path, seed: int = 0, output: Path = TITLE_ADAPTER.path) -> None:
    """Trains the title model's adapter."""
    store, task = AnalysisStore.for_user(), _task()
    examples = read_titled_excerpts(store, data / "podcasts", task)
    write_atomically(output, safetensors.torch.save(train_title_adapter(examples, seed, task)))


@app.command()
def keyphrases(data: Path, output: Path = SHIPPED_KEYPHRASES) -> None:
    """Fits the weights that choose key phrases."""
    store, task = AnalysisStore.for_user(), _task()
    fit_keyphrases(read_titled_recordings(data, store, task), task).save(output)


@app.command()
def speech(data: Path, seed: int = 0, output: Path = SHIPPED_SPEECH_HEADS.path) -> None:
    """Fits the heads that find fillers and repeated speech."""
    examples = encode_examples(AnalysisStore.for_user(), data, seed, _task())
    write_atomically(output, safetensors.numpy.save(fit_heads(examples)))


@app.command()
def subjects(data: Path, photos: Path, output: Path = SHIPPED_SUBJECTS) -> None:
    """Fits the model that matches speech with pictures. PHOTOS is as for `scale`."""
    store = AnalysisStore.for_user()
    model, metrics = fit_subjects(
        load_examples(store, data / "podcasts", photos.resolve(), _task())
    )
    save_subject_model(output, model)
    print(json.dumps(vars(metrics), indent=2))


@app.command()
def beats(music: Path, seed: int = 0, output: Path = SHIPPED_BEATS) -> None:
    """Trains the beat network. MUSIC is the folder that scripts/gather_music.py fills."""
    # It needs mido, which only the development environment has.
    from nextcut_training.beats.recipes import train_beats

    network = train_beats(music.resolve(), seed, _task())
    write_atomically(output, safetensors.torch.save(network.state_dict()))


@app.command()
def shots(
    data: Path, clips: Path, photos: Path, seed: int = 0, output: Path = SHIPPED_SHOTS
) -> None:
    """Trains the shot detector. CLIPS is the folder that scripts/gather_shot_clips.py fills, and
    PHOTOS is as for `scale`.
    """
    store, task = AnalysisStore.for_user(), _task()
    # DATA/footage is left out, because its films measure the detector.
    folders = [data / "bin", data / "camera", data / "presenter", clips]
    videos = read_takes(store, [folder.resolve() for folder in folders], task)
    examples = made_up_examples(store, videos, read_photos(photos), task) + filmed_examples(videos)
    write_atomically(output, safetensors.numpy.save(fit_detector(examples, seed, task)))


def film_paths(data: Path) -> list[Path]:
    """Returns the videos in DATA/footage, sorted."""
    return sorted(path for path in data.resolve().glob("footage/*") if path.suffix != ".json")


def read_all_recordings(files: list[Path], task: Task) -> list[EditedSequence]:
    """Reads the files as edits, and exits if there are none or if any cannot be used."""
    recordings, skipped = read_recordings(AnalysisStore.for_user(), files, [], task)
    if skipped or not recordings:
        raise SystemExit(f"The data is incomplete: {skipped or 'a folder is empty'}")
    return recordings


def _task() -> Task:
    """Returns a task that prints the progress of each stage in steps of 10%."""
    printed = set()

    def show(progress: Progress) -> None:
        if (line := f"{progress.stage}: {round(progress.fraction or 0, 1):.0%}") not in printed:
            printed.add(line)
            typer.echo(line, err=True)

    return Task(ProgressReporter(show))


if __name__ == "__main__":
    app()
