"""The most that one file may ask of memory and time."""

MB = 1 << 20
MOST_COLUMNS = 20_000
LONGEST_ROW = 16 * MB
# gzip reaches about 1,000 on one repeated byte, and 5 to 50 on data. Small files may expand as they like.
MOST_EXPANSION = 500
FREE_EXPANSION = 256 * MB
# For what cannot be streamed: a workbook, and compressed Parquet.
MOST_UNPACKED = 1024 * MB
MOST_CELLS = 20_000_000
LARGEST_JSON_DOCUMENT = 32 * MB
