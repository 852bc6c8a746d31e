"""What the Python reference lists, and what it says beyond the code's own docstrings."""

INTRODUCTION = """
# Python reference

<!-- Generated from the code by `python -m tests.api.reference`. Change the docstrings, not this page. -->

Every public name of `import ortolan`, with its signature. [Scripting](scripting.md) is the introduction. The examples
run in order, beside a folder `taught` of labelled songs and a folder `new` of unlabelled ones. What neither this page
nor the rest of the manual names may change between releases.

| In a signature | Meaning |
|---|---|
| `_s`, `_ms`, `_hz`, `_db` | Seconds, milliseconds, hertz, decibels. Times count from the start of the recording |
| `recording: int` | The `id` of a `Recording`. Channels count from 0 |
| `Span` | `(start_s, stop_s)` |
| `Band` | `(low_hz, high_hz)` |
| `Selection` | Syllables by recording: `{id: [syllable, ...]}` |
| `options` | A [method's](methods.md) settings, such as `{"features": "20"}`. None is needed |
| `format` | The name of an annotation [format](formats.md) |
| `jobs` | Worker processes. By default one a core, up to 8 |
| `overwrite` | Also replace files that were edited or that Ortolan did not write. A backup is kept |
| `progress` | Called as `progress(stage, done, total)`. It cancels the call by raising `ortolan.Cancelled` |
"""


def entry(name, members="", prefix=None):
    """A function or class, the name that its methods are called on, and its public members if not all are."""
    return name, prefix or name.rpartition(":")[2].lower(), members


def part(attribute, name, members):
    return entry(name, members, f"project.{attribute}")


SECTIONS = {
    "Whole folders": [
        *map(entry, ["train", "adapt", "label", "label_with_own_models", "watch", "segment", "convert", "export"]),
        *map(entry, ["evaluate", "report", "write_report", "compare", "sample", "demo_folder", "author", "set_author"]),
    ],
    "Options": [
        entry("ReadOptions", "from_format answers zero_is_type channel rate_hz channels subfolders_are_individuals "
              "subfolders_are_birds expansion name_pattern tags tier min_confidence"),
        entry("ReportOptions", "proposals compare clips sound only ignore_repeats contexts percentile baseline "
              "plots pdf"),
        *map(entry, ["PitchWindow", "Segmentation", "RawLayout", "Role"]),
    ],
    "A project": [
        entry("open_project"),
        entry("Workspace", "recordings recording syllables sound scan on_tier undo redo next_doubt problems notices "
              "inner_projects combine set_raw_layout save_copy merge_copy close", "project"),
        part("edit", "project.editing.editor:Editor", "label accept reject clear_labels lift_rejections add move "
             "free_span split merge check mark_empty reopen set_note set_column set_tags set_cutoff set_excluded "
             "set_channel set_individuals set_segmentation"),
        part("repertoire", "project.editing.repertoire:Repertoire", "types rename set_key roles set_role"),
        part("tiers", "project.editing.tiers:Tiers", "all add rename hide remove derived name_motif"),
        part("metadata", "project.editing.metadata:Metadata", "tags import_tags set_folder_tags set_name_pattern "
             "set_individual_tag shift_clock set_start change_zone reset_clock set_expansion"),
        part("segmenting", "features.labelling.segmenting:Segmenting", "ensure suggest"),
        part("learning", "features.labelling.learning:Learning",
             "history learn train refresh choose_method start_from use model warnings"),
        part("review", "features.review.queue:Review", "head accept relabel reject skip"),
        part("audit", "features.audit.auditing:Auditing", "start report confirm"),
        part("gallery", "features.gallery.gallery:Gallery", "tiles compare accept label reject"),
        part("suggestions", "features.gallery.suggestions:Suggestions", "types merge split answer"),
        part("finding", "features.labelling.sequence_search:SequenceSearch", "find relabel"),
        part("results", "features.results.results:Results", "singing measure in_context guess_roles set_roles "
             "pitch_window set_pitch_window set_song_gap set_feedback_ms"),
        part("imports", "project.importing.importer:Importer", "read_many preview accept decline"),
        part("exporting", "features.export.exporting:Exporting", "plan write"),
    ],
    "A colony": [entry("open_colony"), entry("Colony"), entry("features.colony.status:BirdStatus")],
    "What a project holds": [
        entry("project.recordings:Recording",
              "id path info individual day channel checked done note excluded tags copy_of problem"),
        entry("io.audio.files:AudioInfo"),
        entry("io.audio.files:AudioFile", "rate_hz frames read", "sound"),
        entry("Syllable", "onset_s offset_s label state confidence guesses unfamiliar band_hz extra channel span "
              "is_decision is_doubtful"),
        entry("State"),
        entry("core.syllable_table:SyllableTable", "onsets_s offsets_s doubtful decided"),
        entry("project.editing.repertoire:SyllableType"),
        entry("project.editing.tiers:Tier"),
        entry("core.edits:Place"),
        entry("Model", "method types summary strays needs_noise load save"),
        entry("project.storage.models:ModelRecord"),
        entry("features.review.items:ReviewItem", "recording span reason explanation guesses label"),
    ],
    "Results": [
        entry("Outcome", "files problems notes up_to_date model"),
        entry("api.evaluation:Evaluation"),
        entry("learn.evaluation.held_out:HeldOutReport", "method quick songs labelled_songs syllables edits "
              "syllable_error summary examples labels cells types slips count needing_examples", "report"),
        entry("learn.evaluation.held_out:HeldOutSound"),
        entry("learn.evaluation.held_out:TypeScore"),
        entry("learn.evaluation.held_out:LabelError"),
        entry("learn.evaluation.learning_curve:LearningCurves"),
        entry("learn.evaluation.learning_curve:LearningCurve"),
        entry("learn.evaluation.caller_experiment:CallerExperiment"),
        entry("learn.evaluation.caller_experiment:AdaptationCurve"),
        entry("learn.evaluation.caller_experiment:IndividualResult"),
        entry("learn.evaluation.caller_experiment:SongTypeResult"),
        entry("api.comparing:ComparisonOutcome"),
        entry("features.compare.comparison:Comparison",
              "types confusion differences notes sounds agreement label_agreement kappa kappa_of_all"),
        entry("features.compare.comparison:Difference"),
        entry("features.audit.auditing:AuditReport"),
        entry("features.export.exporting:ExportPlan"),
        entry("io.export.own_files:Written"),
        entry("project.importing.project_merge:MergeResult", "taken differences sentence"),
    ],
    "Tables and tiles": [
        entry("analysis.tables:by_day"),
        entry("analysis.experiment_tables:measures"),
        entry("analysis.experiment_tables:feedback"),
        entry("analysis.renditions:MeasureChoices"),
        entry("api.gallery:in_order"),
        entry("api.gallery:Order"),
        entry("api.gallery:parse_condition"),
    ],
    "Errors": [*map(entry, ["OrtolanError", "BadFile", "Cancelled"])],
}  # fmt: skip

DESCRIPTIONS = {
    "Segmentation": "How a threshold cuts a recording into segments.",
    "Outcome": "What came of a call on a whole folder.",
    "Editor.label": "Confirm the syllables as this type. It replaces any label that they have.",
    "Editor.reject": "Say that these sounds are not syllables.",
    "Editor.clear_labels": "Leave the syllables as segments without a label.",
    "Editor.lift_rejections": "Take back `reject`.",
    "Editor.reopen": "Mark the recording as not checked. Its labels stay.",
    "Editor.set_note": "Replace the recording's note.",
    "Editor.set_excluded": "Leave recordings out of training, labelling and exports, or take them back in.",
    "MeasureChoices": "What the tables of measures are worked out with.",
    "Repertoire": "The project's syllable types.",
    "Repertoire.set_role": "None takes the role away.",
    "Tiers.all": "The drawn tiers, hidden ones included.",
    "Tiers.add": "Add a drawn tier, and return its id.",
    "Tiers.rename": "Its events stay as they are.",
    "Tiers.hide": "Hide a tier in the window, or show it again.",
    "Learning": "The project's models, and their proposals.",
    "Review.relabel": "Answer the item with this label.",
    "Review.reject": "Answer that the item is not a syllable.",
    "Gallery": "The syllables of the whole project, as tiles.",
    "Gallery.label": "Confirm the tiles as this type.",
    "Gallery.reject": "Say that the tiles are not syllables.",
    "Suggestions": "Types that are suggested before anything is labelled.",
    "SequenceSearch": "Finding a sequence of labels, and relabelling a place in it.",
    "Importer": "Reading annotation files into the project. Its `offers` are the files that wait for a yes.",
    "AudioInfo": "What is known about a recording's audio.",
    "AudioFile.read": "The samples from frame `start` to `stop`, on a scale of -1 to 1.",
    "State": "Whether a syllable has a label, and whose it is.",
    "SyllableType": "One type, with the numbers of its confirmed and its proposed syllables.",
    "Tier": "One drawn tier.",
    "Place": "A stretch of one recording.",
    "Model.load": "Read an `.ortolan-model` file.",
    "Model.save": "Write an `.ortolan-model` file.",
    "ModelRecord": "One model in a project's history.",
    "ReviewItem": "One question of the review queue.",
    "PitchWindow.parse": "From text such as `20-40ms,2000-2600Hz`.",
    "Comparison": "How far two sets of labels of the same audio agree.",
    "Difference": "One row of `differences.csv`.",
    "AuditReport": "The errors found so far in an audit, and the estimate that follows from them.",
    "ExportPlan": "What an export would do.",
    "Written": "What an export did.",
    "MergeResult": "What came of merging another copy of the project.",
    "Order": "An order of tiles.",
    "BadFile": "It keeps both as `path` and `cause`.",
    "Colony": "`birds` has each bird's folder, by its name.",
}

EXAMPLES = {
    "train": """
import ortolan

model = ortolan.train("taught", "bird.ortolan-model").model
print(model.types, model.summary)
""",
    "adapt": 'print(ortolan.adapt(model, "new", unsupervised=True).model.summary)',
    "label": """
outcome = ortolan.label("new", "bird.ortolan-model", "labels", format="raven", queue="queue.csv")
print(outcome.files, outcome.problems)
""",
    "segment": 'ortolan.segment("new", "segments", min_gap_s=0.004, read=ortolan.ReadOptions(channel=0))',
    "convert": 'ortolan.convert("taught", "for-evsonganaly", format="notmat")',
    "export": 'ortolan.export("taught", "checked", checked_only=True, derived=["songs"])',
    "compare": 'print(ortolan.compare("taught", "taught").comparison.kappa)',
    "open_project": """
with ortolan.open_project("taught") as project:
    song = project.recordings()[0].id
    first = project.syllables(song)[0]
    project.edit.label({song: [first]}, "x")
    print([each.name for each in project.repertoire.types()])
    project.undo()
""",
}
