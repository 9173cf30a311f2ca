#include "text/slide.h"

#include "text/boundary.h"

enum {
	MAX_PLACES = 100, /* that are scored for one run */
	MAX_PASSES = 32,  /* over the text's bytes, by all shifts together */
};

/* Changed lines, perhaps none, between two unchanged ones. Both sides have equally many runs. */
struct run {
	uint32_t start, end;
};

struct slider {
	struct marked_lines side, other;
	struct run run, opposite;
	int64_t bytes_left;
};

static void extend(struct run *run, const bool *changed)
{
	while (run->start && changed[run->start - 1])
		run->start--;
	while (changed[run->end])
		run->end++;
}

static void go_to(struct run *run, const bool *changed, uint32_t line)
{
	*run = (struct run){line, line};
	extend(run, changed);
}

/* Makes line `gained` part of the run in place of line `lost`, if the two are equal. */
static bool exchange(struct slider *slider, uint32_t gained, uint32_t lost)
{
	struct span line = lines_at(slider->side.lines, gained);
	if (!span_equal(line, lines_at(slider->side.lines, lost)))
		return false;
	slider->bytes_left -= (int64_t)line.size;
	slider->side.changed[gained] = true;
	slider->side.changed[lost] = false;
	return true;
}

static bool shift_up(struct slider *slider)
{
	struct run *run = &slider->run;
	if (!run->start || !exchange(slider, run->start - 1, run->end - 1))
		return false;
	run->start--, run->end--;
	extend(run, slider->side.changed);
	go_to(&slider->opposite, slider->other.changed, slider->opposite.start - 1);
	slider->bytes_left -= slider->opposite.end - slider->opposite.start;
	return true;
}

static bool shift_down(struct slider *slider)
{
	struct run *run = &slider->run;
	if (run->end == slider->side.lines->count || !exchange(slider, run->end, run->start))
		return false;
	run->start++, run->end++;
	extend(run, slider->side.changed);
	go_to(&slider->opposite, slider->other.changed, slider->opposite.end + 1);
	return true;
}

static uint32_t clearest_end(const struct slider *slider, uint32_t first_end)
{
	uint32_t last_end = slider->run.end, size = last_end - slider->run.start;
	uint32_t range = size < MAX_PLACES ? size + 1 : MAX_PLACES;
	if (last_end - first_end > range)
		first_end = last_end - range;
	uint32_t best_end = first_end;
	struct boundary_score best = boundary_score(slider->side.lines, best_end - size, best_end);
	for (uint32_t end = first_end + 1; end <= last_end; end++) {
		struct boundary_score score = boundary_score(slider->side.lines, end - size, end);
		if (!boundary_is_worse(score, best))
			best = score, best_end = end;
	}
	return best_end;
}

static void place_run(struct slider *slider, bool by_indent)
{
	uint32_t size, first_end, chosen_end;
	do {
		size = slider->run.end - slider->run.start;
		while (shift_up(slider))
			;
		first_end = slider->run.end;
		chosen_end = 0;
		do {
			if (slider->opposite.start != slider->opposite.end)
				chosen_end = slider->run.end;
		} while (shift_down(slider));
		if (slider->bytes_left < 0)
			return;
	} while (size != slider->run.end - slider->run.start);
	if (!chosen_end && by_indent && first_end != slider->run.end)
		chosen_end = clearest_end(slider, first_end);
	while (chosen_end && slider->run.end > chosen_end && shift_up(slider))
		;
}

void slide_runs(struct marked_lines side, struct marked_lines other, bool by_indent)
{
	size_t bytes = lines_range(side.lines, 0, side.lines->count).size + other.lines->count;
	struct slider slider = {side, other, .bytes_left = MAX_PASSES * (int64_t)bytes};
	go_to(&slider.run, side.changed, 0);
	go_to(&slider.opposite, other.changed, 0);
	for (;;) {
		if (slider.run.start != slider.run.end)
			place_run(&slider, by_indent);
		if (slider.run.end == side.lines->count || slider.bytes_left < 0)
			return;
		go_to(&slider.run, side.changed, slider.run.end + 1);
		go_to(&slider.opposite, other.changed, slider.opposite.end + 1);
	}
}
