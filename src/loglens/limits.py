"""The caps on input, results and state. docs/reference.md lists those that users may meet.

A size that only tunes speed, or bounds one pattern, cache or heuristic, stands beside its code.
"""

KIB = 1 << 10
MIB = 1 << 20
GIB = 1 << 30

# Reading
LINE_BYTES = MIB
EVENT_BYTES = 256 * KIB  # lines are joined into one event up to this size
INHERITING_BYTES = 32 * MIB  # a record with no time takes one from about this far away at most
BLOCK_BYTES = MIB  # at most LINE_BYTES, so that an over-long line always crosses a block's edge
# How far, in each direction, a line that opens a secret has a say in how other lines are masked.
NEIGHBOUR_BYTES = 16 * KIB
WIDE_NEIGHBOUR_BYTES = 256 * KIB  # where fields surround each line of a private key, as in the journal
REPEATED_SECRETS = 64  # of one line, that are sought in its neighbours
NEIGHBOUR_LINES = 64  # the markers of a private key reach at least this far
COLUMNS = 1000  # of a table; a row's further cells are read as one
JSON_DEPTH = 64
JSON_MEMBERS = 10_000  # counted roughly, as commas outside strings
ROOT_BYTES = 50 * GIB
STDIN_BYTES = 256 * MIB  # as piped, since it is held in memory as it came
COUNTED_BYTES = GIB  # Past this, a command gives an event's place as an offset rather than count lines.
FILES = 100_000
PADDING_BYTES = 256 * MIB  # of NULs at the end of a preallocated file
TRIES_DURING_ROTATION = 3
# An archive is read while its output stays under FLOOR + RATIO x its input. One line over and over, as in a storm of
# errors, shrinks up to 500 times under gzip and 11,000 under zstd. What is not lines of a log has the lower ratio.
INFLATION_FLOOR = 32 * MIB
INFLATION_RATIO = 20_000
FILLER_RATIO = 200
WRAPPER_RATIO = 16  # of a JSON document's text to that of the records in it
DECODER_BYTES = 128 * MIB  # what zstd --long needs; xz -9 needs half
COMPARED_BYTES = 16 * MIB  # two rotations that agree this far repeat each other
# The latest files are checksummed whole, up to this much in all, so that an edit shows even if they also grew.
CHECKSUMMED_BYTES = 32 * MIB
CHECKSUMMED_FILES = 32
BUNDLE_MEMBERS = 50_000
MEMBER_NAME_CHARACTERS = 1024
TAR_HEADER_BYTES = 32 * KIB  # for one member, long names and extended attributes included
ZIP_DIRECTORY_BYTES = 5 * MIB  # zipfile needs up to ten times a directory's size in memory
ZIP_CHECKED_BYTES = 4 * MIB  # a longer stored member is read anywhere, and so without its checksum
# A journal reserves space 8 MiB at a time, so a few nearly empty ones in a bundle would look like a bomb.
JOURNAL_RESERVE_BYTES = 8 * MIB
RESERVING_JOURNALS = 64
JOURNAL_ARRAYS = 256  # each is twice as long as the one before, so a real chain has a few dozen at most
JOURNAL_DAMAGED_ITEMS = 2048  # of an entry array, that a search steps over
JOURNAL_FIELDS = 1100  # journald takes 1024 from a client, and adds its own
JOURNAL_DECODER_BYTES = 16 * MIB  # systemd's settings need 1 MiB for xz and 2 MiB for zstd
JOURNAL_FIELD_BYTES = 512 * KIB
JOURNAL_BLOCK_BYTES = 16 * MIB  # of JSON, from the entries in half a block of the file
EVTX_RENDERER_BYTES = 64 * MIB  # of memory, for the process that turns an .evtx file's chunks into XML
EVTX_CHUNK_SECONDS = 2
EVTX_CHUNK_XML_BYTES = 4 * MIB  # from a chunk of 64 KiB
EVTX_FAILURES = 3  # A file is given up once more chunks than this have ended that process.
WINDOWS_NAME_CHARACTERS = 400  # An event's data is followed no deeper than a dotted name of this length.
PACKED_JOURNAL_BYTES = 64 * MIB  # of memory, for a journal that is itself compressed

# A file is read whole to learn the order of its times if it is this small, up to this much text in one call.
SORTED_FILE_BYTES = 64 * MIB
SORTED_BYTES = 256 * MIB

# Arguments
REQUEST_BYTES = 4 * MIB
TERM_CHARACTERS = 4096
CLAUSES = 16
LIST_ITEMS = 200  # in one `in` clause
LIST_WILDCARDS = 16
GROUP_BY = 3
GROUP_LITERALS = 4  # in each of has and lacks
LEAST_KEY_BYTES = 32

# Results
ROWS = 1000
RESULT_BYTES = MIB
DEFAULT_RESULT_BYTES = 16 * KIB
LEAST_RESULT_BYTES = 256
BUCKETS = 1000
STREAMED_EVENTS = 32_000  # at a time, when a command prints to a pipe
STREAMED_BYTES = 8 * MIB
MEMBERS = 5000  # the events that one scan finds for `by`; after those are shown, it scans again
FIELD_GLOBS = 64
LISTED_CHARACTERS = {"message": 1000, "logger": 200, "fields": 300, "exception": 600}  # in any one string of an event
LISTED_VALUES = 60  # in its fields, at any depth
WANTED_VALUES = 1000  # the same, where `fields` chose them
VALUE_CHARACTERS = 300  # of a group's value; longer ones are told apart by a hash
TEMPLATE_CHARACTERS = 400

# Fields, as the ends of files show them
SAMPLED_FILES = 12
SAMPLED_FIELDS = 100  # of one event
LISTED_FIELDS = 40  # of one file, in list_sources
NAME_CHARACTERS = 100
COMPARED_NAMES = 2000  # with one that may be a slip
HINTS = 10  # the values or names that come with an empty answer
HINT_CHARACTERS = 100
TURNED_AWAY_VALUES = 2000  # that are counted to find those hints

# Other reads and records
CONTEXT_BYTES = 8 * MIB  # that are read on each side of an event
NUMBERED_BYTES = 72 * MIB  # Past this, a line number would cost more than the rest of the call.
EXPLAINING_FILES = 16  # whose ends are read to explain an empty result
AUDITED_VALUES = 100  # of a call's arguments, and of each list among them
AUDITED_CHARACTERS = 1000
REVEALING_READS = 10  # the events of one file that `reveal` reads raw

# Calls, and what is kept between them
TIME_LIMIT_SECONDS = 15.0
LEAST_LISTING_SECONDS = 10  # whatever the time limit
CONCURRENT_CALLS = 4
WAITING_CALLS = 32
TOKEN_SECONDS = 300
TOKEN_STATE_BYTES = 48 * MIB
CURSOR_BYTES = 16 * MIB  # of history: 24 bytes each time that a file grew between two cursors
LISTED_MATCHES = 20_000  # that wait for later pages; past this, a block's are found again when due
PATTERN_IDS = 20_000
PSEUDONYMS = 200_000
CACHE_BYTES = 256 * MIB
BLOCK_STATS = 100_000
OBJECTS_BETWEEN_COLLECTIONS = 50_000  # A scan makes many short-lived containers, and hardly any cycles.
STEP_BYTES = 3 * MIB  # of batches; a task reads no further block once it has made so many
BLOCKS_PASSED_BY = 1024  # in one step, since they are known to hold no match
WORKERS = 8
WORKER_SILENCE_SECONDS = 4
PARKED_ARCHIVES = 4
DECODING_ARCHIVES = PARKED_ARCHIVES // 2  # in one scan; those that have ended stay parked too
BLOCKS_DECODED_AHEAD = 8  # of an archive, before the first of them is parsed
KEPT_SAMPLE_BYTES = 16 * MIB
KEPT_JOURNAL_FIELDS = 20_000

# Summaries
GROUPS = 50_000
GROUPS_WITH_STATS = 10_000
GROUP_CHARACTERS = 4_000_000  # in all the groups' values together
GROUPS_JUDGED = 1_200_000  # by has and lacks
DISTINCT_VALUES = 50_000
DISTINCT_VALUES_IN_ALL = 1_000_000  # in all groups together, and again in all buckets
SKETCH_CELLS = 300_000  # in the sketches of all groups together
SKETCH_CELLS_OF_FEW = 1_000_000  # in those of all buckets, or of no more groups than a result can list
DROPPED_KEYS = 100_000  # whose weights a full fold remembers
SHAPES = 10_000
SHAPE_BYTES = 10 * MIB  # of memory, roughly, for all the shapes' words together
SKELETON_WORDS = 32  # A long message is cut where its values happen to end, so only its start can be compared.
MERGING_ROUNDS = 6

# Failed runs
RUNS = 64  # files in one call
RUN_BYTES = 24 * MIB  # of memory, roughly, for the lines of all of them
SHOWN_RUNS = 4
FAILED_STEPS = 5  # of one run
SEARCHED_STEPS = 20  # the latest, where the failed step does not say why
COMMAND_CHARACTERS = 300
GOOD_RUN_LINES = 200_000
EXCERPT_LINE_CHARACTERS = 600

# Onsets and factors
WATCHED_PATTERNS = 200  # the commonest warnings and errors, and as many others
WATCHED_FAMILIES = 100
EPISODES = 16
LEAD_UP = 8
SUSPECTS = 5
TRACED_EVENTS = 16_000  # Past this, whole requests are sampled.
REQUEST_EVENTS = 2000
PROCESS_CHANGES = 30  # Of each kind of line about a start or stop, so many are read again; the rest are only counted.
PROCESS_LINES = 150  # the same, of all kinds together
DURATION_FIELDS = 4
DURATION_GROUPS = 1000  # routes and kinds of message, for each field
NEW_VALUE_FIELDS = 24
FEW_VALUES = 200  # A field with more has no new_values.
FIELD_VALUE_CHARACTERS = 200
FACTOR_FIELDS = 40
FACTOR_VALUES = 1000  # of one field, among the chosen events
PAIRED_VALUES = 120  # the strongest, of which every pair is tried
FACTORS = 20
SAMPLE_BYTES = 16 * MIB  # of memory, roughly, for the chosen events, and as much for the rest
SAMPLED_EVENTS = 12_000  # of the chosen events, and as many of the rest
JOINED_EVENTS = 100_000  # the same, where events are joined by an id
