// One axis of a distance transform, in three steps that planner.py explains. A site is an element
// whose height is not NONE. A band is 32 elements of a line, so its envelope is a mask of sites.
#pragma OPENCL FP_CONTRACT OFF

#define ENVELOPES 0
#define CROSSINGS 1
#define COSTS 2

#define BAND 32
#define GUESSES 6
#define LOWEST_BIT(mask) (int)popcount(~(mask) & ((mask) - 1))
#define HIGHEST_BIT(mask) (31 - (int)clz(mask))

// What is noted of a band: its envelope, and where it takes over from the bands before it.
#define ENVELOPE(band) line->notes[2 * (band) * line->step]
#define CROSSING(band) line->notes[(2 * (band) + 1) * line->step]
#define HEIGHT(site) (IS_FIRST ? 0 : line->heights[(site) * line->step])

typedef struct {
    global const Height *heights;
    global uint *notes;
    index_t step;
    int length, bands;
    Cost spacing;
} Line;

static Cost cost_of(const Line *line, int gap, Cost height) {
    Cost along = gap * line->spacing;
    return height + along * along;
}

// The first place at which a later site is cheaper than an earlier one, from 0 to the length.
static int takeover(const Line *line, int early, int late) {
    int gap = late - early;
    if (IS_FIRST) return early + gap / 2 + 1;
    Cost above = cost_of(line, gap, HEIGHT(late) - HEIGHT(early));
    Cost below = 2 * line->spacing * line->spacing * gap;
#if IS_INTEGER
    Cost tie = above < 0 ? ~(~above / below) : above / below;
    return clamp(early + tie + 1, (Cost)0, (Cost)line->length);
#else
    Cost tie = fmax(fmin(floor(CLWRAP_DIVIDE(above, below)), (Cost)line->length), (Cost)-line->length);
    return clamp(early + (int)tie + 1, 0, line->length);
#endif
}

// The cheapest site for a place among `span` bands from `band`, or -1. Also gives the place at which
// another band takes over.
static int2 site_at(const Line *line, int band, int span, int place) {
    int until = line->length;
    for (span /= 2; span; span /= 2) {
        int crossing = band + span < line->bands ? CROSSING(band + span) : line->length;
        if (place >= crossing) band += span;
        else until = min(until, crossing);
    }
    uint sites = ENVELOPE(band);
    if (!sites) return (int2)(-1, until);
    // The walk along the envelope starts beside the place, which is where it mostly ends.
    int first = band * BAND;
    uint before = (sites & ((2u << clamp(place - first, 0, BAND - 1)) - 1)) | (sites & -sites);
    int site = first + HIGHEST_BIT(before);
    for (uint rest = before; rest ^= 1u << site % BAND;) {
        if (place >= takeover(line, first + HIGHEST_BIT(rest), site)) break;
        site = first + HIGHEST_BIT(rest);
    }
    for (uint rest = sites & ~1u << site % BAND; rest; rest &= rest - 1) {
        if (place < takeover(line, site, first + LOWEST_BIT(rest))) break;
        site = first + LOWEST_BIT(rest);
    }
    return (int2)(site, until);
}

static void find_envelope(const Line *line, int band) {
    int first = band * BAND, end = min(first + BAND, line->length), start = 0;
    uint sites = 0;  // a stack, whose top is the cheapest from `start` on
    for (int site = first; site < end; site++) {
        if (IS_FIRST ? line->heights[site * line->step] : HEIGHT(site) == NONE) continue;
        int from = 0;
        while (!IS_FIRST && sites) {
            int top = HIGHEST_BIT(sites);
            if ((from = takeover(line, first + top, site)) > start) break;
            sites ^= 1u << top;
            top = HIGHEST_BIT(sites);
            uint under = sites & ~(1u << top);
            start = under ? takeover(line, first + HIGHEST_BIT(under), first + top) : 0;
        }
        if (from == line->length) continue;
        sites |= 1u << site % BAND;
        start = from;
    }
    ENVELOPE(band) = sites;
}

// Where the second half of `span` bands takes over from the first. That is mostly close to where
// their cheapest sites for the last guess do. If it is not, bisection finds it.
static void find_crossing(const Line *line, int band, int span) {
    int middle = band + span / 2, low = 0, high = line->length, guess = middle * BAND;
    if (middle >= line->bands) return;
    for (int round = 0; low < high; round++) {
        int place = round < GUESSES ? clamp(guess, low, high - 1) : low + (high - low) / 2;
        int early = site_at(line, band, span / 2, place).x;
        int late = site_at(line, middle, span / 2, place).x;
        if (early < 0 || late < 0) low = high = late < 0 ? line->length : 0;
        else if (place >= (guess = takeover(line, early, late))) high = place;
        else low = place + 1;
    }
    CROSSING(middle) = low;
}

// The elements of a line are `step` apart. An item takes `span` bands for CROSSINGS, and else one.
KERNEL(
    global const uchar *heights, long height_offset, global const uchar *is_full, long flag_offset,
    Cost spacing, global uchar *costs, long cost_offset, global uchar *sites, long site_offset,
    global uchar *notes, long note_offset, index_t items, index_t step, int length, int span
) {
    index_t item = (index_t)get_group_id(0) * GROUP + (index_t)get_local_id(0);
    if (item >= items) return;
    int bands = (length - 1) / BAND + 1, taken = STEP == CROSSINGS ? span : 1;
    int parts = (bands - 1) / taken + 1, band = item / step % parts * taken;
    index_t outer = item / step / parts, inner = item % step, start = outer * length * step + inner;
    Line own = {
        (global const Height *)heights + height_offset + start,
        (global uint *)notes + 2 * outer * bands * step + inner,
        step, length, bands, IS_INTEGER ? 1 : spacing,
    }, *line = &own;
#if STEP == ENVELOPES
    find_envelope(line, band);
#elif STEP == CROSSINGS
    find_crossing(line, band, span);
#else
    // For an image without background, SciPy measures from just before the first element.
    bool has_stand_in = IS_FIRST && start == 0 && is_full[flag_offset];
    int site = 0, following = 0, next = 0, until = 0;
    uint later = 0;  // the sites of the envelope after `site`
    Cost height = 0;
    for (int place = band * BAND; place < min(band * BAND + BAND, length); place++) {
        if (place >= until) {
            int2 found = site_at(line, 0, span, place);
            following = found.x, next = place, until = found.y;
            later = following < 0 ? 0 : ENVELOPE(following / BAND);
        }
        if (place >= next) {
            site = following, later &= ~1u << (site & (BAND - 1));
            height = site < 0 ? 0 : HEIGHT(site);
            following = site / BAND * BAND + LOWEST_BIT(later);
            next = later ? takeover(line, site, following) : length;
        }
        Cost cost = site >= 0 || has_stand_in ? cost_of(line, place - site, height) : NONE;
        ((global Cost *)costs)[start + place * step] = cost;
        if (sites) ((global int *)sites)[start + place * step] = site;
    }
#endif
}
