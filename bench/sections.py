"""The sections of the report, in order, with what a reader needs to know of each."""

SMALL_CHUNKS, LARGE_CHUNKS = "L2 on chunks of 256 kB", "L2 on chunks of 4 MB"
FROM_MEMORY = "L2 from memory"
STREAMS = [SMALL_CHUNKS, LARGE_CHUNKS, FROM_MEMORY]

NOTES = {
    SMALL_CHUNKS: """A learner that goes on plays one chunk again and again, so the rows are in
        cache, and the cost of a call counts. A chunk has at least 8 rows.""",
    LARGE_CHUNKS: "The same, with rows in the last level of cache.",
    FROM_MEMORY: """A new learner plays 256 MB. The floor is the least that run must do: a bare
        read, which is Z.max(), and then writing a new array with a loss for each row. The
        allowance is 1.25 floors or two thirds of Numba's time, whichever is longer.""",
    "L2 against arrays": """NumPy takes cumulative sums, and JAX scans. Both play only the start of
        the stream. Where the work of a round outweighs its reading, float32 gains nothing.""",
    "L2 on a simplex": """Each round first tries the last round's support, and searches for the
        threshold of its projection only if that fails.""",
    "Keeping actions": "With actions=True, run writes as much as it reads.",
    "Regret curves": "Each call with regret=True, against the plain call on the same rows.",
    "Frames": """run on a ball, with floats that are stored by column. Each entry is written to a
        block of rows and read again. The memory is the most that Python and NumPy hold during the
        call, beyond its input and its losses; it leaves out Polars' own, and that block.""",
    "One call": """learn_one has 2^14 columns and unsorted indices. Beyond a row of learn, it pays
        for the Python call and for checking that the indices are distinct.""",
    "The other learners": """Where there are two loops, the first keeps the same certificate, and
        its regret and bound are checked against ftrl's. The bare one keeps none. For QuadraticFTL
        and StronglyConvexFTL, both ftrl and the first loop keep the regret by a recursion, since
        the difference of two total losses would cancel.""",
    "Projections": "Against sorting in NumPy, on points that are widely and narrowly spread.",
    "Discounts": """Each learner against itself without a discount. Under one, L2's support on a
        simplex changes in nearly every round, and Hedge's gaps need a second exponential.""",
    "Discounts elsewhere": """On sparse rows, a stronger discount brings the pass over G more often.
        In OnlineRidge, each round also rotates in the row that tops up the penalty.""",
    "Dense learn": """scikit-learn runs partial_fit. The loop for NormalizedFTRL keeps 1/m in place
        of a feature's scale m, which saves a division but would overflow on subnormal features.""",
    "Ridge": "The loop uses Givens rotations. River's BayesianLinearRegression gets ready dicts.",
    "Sparse rows": """One pass over a million click-shaped rows of 39 entries. In canonical CSR they
        were hashed and sorted off the clock; datatable cannot take that, and hashes a frame of
        integers on the clock, and Vowpal Wabbit reads its own cache. From a matrix of column
        numbers, all make what they need on the clock.""",
    "Tables": """From a table of a million click-shaped rows to the trained model, with everyone's
        hashing on the clock. ftrl gets it in Arrow, datatable as its own frame, FeatureHasher as
        lists of tokens, and Vowpal Wabbit as a text file. ftrl has FTRLProximal inside, unless the
        case says otherwise.""",
    "The default table model": """From a raw Arrow table to the trained model, on the tables of the
        quality suite. Vowpal Wabbit parses a file whose numbers are already standardised. River's
        forest gets ready dicts, and learns only the first 300, while its trees are small. The tiles
        cost the same on any table, so they weigh most on a narrow one. Under softmax the round is
        most of the time, and a second thread, which only makes features, gains little.""",
    "Rows and text": """The default model. River's LogisticRegression gets the linear model's
        features, already encoded, and Vowpal Wabbit reads clean text with --oaa 77 --ngram 2.
        Softmax moves three copies of a weight for each feature and class, where Vowpal Wabbit moves
        one. The messages are made up, with words of the usual length.""",
    "Forecasts": """Made-up forecasts with no absences. The first loop keeps the regret and its
        bound, and the bare one does not. A round waits for the one before, through two divisions
        and a sum across the experts.""",
    "Panels": "Each series is a mixture of 5 experts. The Python loop calls issue and resolve.",
    "Threads": "run with threads=2, which shares out the columns of a wide stream.",
    "Two worker processes": """distributed.run reads each block twice. distributed.learn gets 32
        Parquet files through dask.dataframe.read_parquet. One process reads them with PyArrow, on
        one thread. Dask alone trains a separate model on each file, with no merge and no wait.""",
    "Merging": """What one stage of distributed.learn costs, in one process, for a trained model and
        a file of the same tables. The estimates take a network of 10 Gbit/s.""",
    "Memory": "Resident memory, as the system counts it.",
    "Long runs": """The error of the regret is against a sum in extended precision. Memory is the
        growth of the process, so it is negative when the losses reuse freed pages.""",
}
