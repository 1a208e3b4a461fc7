"""Does it repeat? The filter's evidence for single transits, combined over trial periods.

SearchResult → residuals → evidence → folding → scoring → timing → mask, and again
"""
