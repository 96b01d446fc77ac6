//go:build browser

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
)

// graphPRD has 300 stories that are done, in a row or side by side, and after them W, which waits for the file "go".
// F1 and F2 fail, R fails once and Q asks. Two chains of three are left, and priority picks the second.
func graphPRD(row bool, extra string) string {
	var prd strings.Builder
	var all []string
	for i := range 300 {
		needs := ""
		if row && i > 0 {
			needs = all[i-1]
		}
		all = append(all, fmt.Sprintf(`"D%d"`, i))
		fmt.Fprintf(&prd, `{"id": %s, "title": "Done", "passes": true, "dependsOn": [%s]},`+"\n", all[i], needs)
	}
	return `{"userStories": [` + extra + prd.String() + `
 {"id": "F1", "title": "Fails", "priority": 2, "dependsOn": ["D299"]},
 {"id": "F2", "title": "Fails too", "priority": 1, "dependsOn": ["D299"]},
 {"id": "M1", "title": "Between", "dependsOn": ["F1"]},
 {"id": "M2", "title": "Between too", "dependsOn": ["F2"]},
 {"id": "X", "title": "Last", "dependsOn": [` + strings.Join(all[275:], ", ") + `, "M1", "M2"]},
 {"id": "R", "title": "Repeats", "dependsOn": ["D299"]},
 {"id": "Q", "title": "Asks", "dependsOn": ["D299"]},
 {"id": "W", "title": "Waits", "dependsOn": ["R"]}]}
`
}

const graphRun = `
-- repo/a.txt --
old
old
-- model.sh --
case $RALPH_UNIT in
F*) echo "$RALPH_ATTEMPT" > bad ;;
R) if once r; then echo > bad; else rm bad; echo old > a.txt; echo 'NOTE: <b>One</b> is left.'; fi ;;
Q) if once q; then echo 'QUESTION: Tabs or spaces?'; else echo > q; fi ;;
W) until [ -e "$WORK/go" ]; do sleep 0.05; done; echo > w ;;
esac
-- gate --
! test -e bad
-- flaky --
! test -e w || ! mkdir "$WORK/flaked"
-- ratchet --
! grep -Hn old a.txt | sed 's/:old/:1: error: old/' | grep .
-- repo/prd.json --
`

func story(id string) string { return fmt.Sprintf(`document.querySelector('.node[data-key=%q]')`, id) }

// inSight is an expression for whether all of some stories are within the graph's box.
func inSight(stories string) string {
	return `[...` + stories + `].every((node) => {
		const a = node.getBoundingClientRect(), b = document.querySelector("#graph").getBoundingClientRect();
		return a.left >= b.left && a.right <= b.right && a.top >= b.top && a.bottom <= b.bottom;
	})`
}

// findBar returns a point of the first bar of the timeline whose description matches a pattern.
func (b tab) findBar(pattern string) (x, y float64) {
	b.t.Helper()
	point := eval[[]float64](b, fmt.Sprintf(`(() => {
		const canvas = document.querySelector("#timeline");
		canvas.scrollIntoView();
		const box = canvas.getBoundingClientRect();
		for (let y = Math.ceil(box.top) + 13; y < box.bottom; y += 26) for (let x = Math.ceil(box.left); x < box.right; x += 3) {
			canvas.dispatchEvent(new PointerEvent("pointermove", { clientX: x, clientY: y }));
			if (new RegExp(%q, "s").test(document.querySelector("#tip").textContent)) return [x + 1, y];
		}
		throw new Error("no such bar");
	})()`, pattern))
	return point[0], point[1]
}

func TestBrowserShowsWhatRunsAndWhatBlocks(t *testing.T) {
	b := newTab(t)
	w := newWorld(t, scenario{files: graphRun + graphPRD(true, "")}, toolDir(t))
	flags := []string{"--agent", "claude", "--gate", `sh "$WORK/gate"`, "--gate", `sh "$WORK/flaky"`, "--ratchet", `sh "$WORK/ratchet"`,
		"--canary", "0", "--breaker", "0", "--attempts", "2", "-j", "2", "--branch", "feature"}
	plan := w.sh(`ralph-fanout run --dry-run "$@"`, flags...)
	w.await(w.background(append([]string{"run", "--json"}, flags...)...), `"unit":"W","state":"running"`)
	b.visit(w.serve().url)
	b.shows(".node[data-state=failed] code", "F1|F2")
	b.shows(".node[data-state=asking] code", "Q")
	const every, following = `document.querySelectorAll(".node")`, `document.querySelector("#graph-follow").ariaPressed === "true"`
	const closed = `!document.querySelector("#unit").open`
	run := func(name string, check func(b tab)) { t.Run(name, func(t *testing.T) { check(tab{t, b.ctx}) }) }

	run("follow, fit and search", func(b tab) {
		b.until(following + " && " + inSight("["+story("W")+"]") + " && !" + inSight(every) + " && " + story("W") + ".getBoundingClientRect().width > 120")
		b.has(`.node[tabindex="0"]`, 1)
		b.click("#graph-fit")
		b.until(inSight(every))
		b.click("#graph-follow")
		b.until("!" + inSight("["+story("D150")+"]"))
		b.press("/" + kb.Backspace + "D150")
		b.until(inSight("[" + story("D150") + "]"))
		b.press(strings.Repeat(kb.Backspace, 4))
		b.has(".node.chain", 3)
		b.shows("#chain", ": F2 → M2 → X")
		if !strings.Contains(plan, ": F2 -> M2 -> X\n") {
			b.t.Errorf("--dry-run has another chain:\n%s", plan)
		}
	})
	run("a new story leaves the view alone", func(b tab) {
		b.click("#graph-in")
		b.until("!(" + following + ")")
		first := eval[string](b, `[...`+every+`].find((n) => `+inSight("[n]")+`).dataset.key`)
		w.must(os.WriteFile(filepath.Join(w.repo, "prd.json"), []byte(graphPRD(true, `{"id": "N", "title": "New", "dependsOn": ["X"]},`)), 0o644))
		b.until(story("N"))
		if !eval[bool](b, inSight("["+story(first)+"]")) {
			b.t.Errorf("%s has left the view", first)
		}
	})
	run("the way to each root failure", func(b tab) {
		b.click("#graph-fit")
		b.until(inSight(every))
		b.click(".node[data-key=X]")
		b.shows(`[data-list="Blocked by"] button`, "×F1|×F2")
		b.shows(".node.lit code", "N|F1|F2|M1|M2|X")
		b.has(".node.lit", 6)
		b.has("#graph path.lit.blocking", 5)
		b.click("[data-list=Needs] .more")
		b.has("[data-list=Needs] .link", 27)
		b.click(`[data-key="Blocked by F2"]`)
		b.shows("[data-list=Blocks] button", "!N|!M2|!X")
		b.press(kb.Escape)
		b.until(closed)
		b.do(chromedp.MouseEvent(chromedp.MouseMoved, 0, 0), chromedp.Focus(".node[data-key=F2]"))
		b.press(kb.ArrowRight)
		b.shows("#chain", "M2 is blocked by F2; it blocks N, X.")
	})
	run("questions, notes, findings and flakes", func(b tab) {
		b.shows("#questions p, #questions code", "openQ|Tabs or spaces?|ralph-fanout answer --branch feature Q 'TEXT'")
		w.sh(`ralph-fanout answer Q Tabs.; touch "$WORK/go"`)
		b.shows("#questions p", "answeredQ|Tabs or spaces?|Answer: Tabs.")
		b.shows("#headline", "Finished")
		b.shows("#agent-notes p", "<b>One</b> is left.|R")
		b.shows("#findings p", "2 before, 1 now")
		b.has("#findings svg polyline", 1)
		b.shows("#gates p", "The gate `sh \"$WORK/flaky\"` is flaky")
	})
	run("timeline", func(b tab) {
		b.do(chromedp.MouseClickXY(b.findBar(`^Rfailed.*gate: sh "\$WORK/gate"`)))
		b.shows(".attempts [aria-pressed=true] b", "failed")
		b.press(kb.Escape)
		b.until(closed)
		b.do(chromedp.MouseEvent(chromedp.MouseMoved, 0, 0), chromedp.Focus("#timeline"))
		b.press("-")
		b.shows("#tip div", "R|failed")

		b.findBar(`^Mergerbaseline`)
		b.until(`getComputedStyle(document.querySelector("#timeline")).cursor !== "pointer"`)
		x, y := b.findBar(`^Mergerlanding 1 unit.*sR\d.*gate: sh "\$WORK/flaky"`)
		b.do(chromedp.MouseClickXY(x, y))
		b.shows("#filters", "landing 1 unit at ")

		b.click("#zoom-in")
		const picture = `document.querySelector("#timeline").toDataURL()`
		x, y = b.findBar(``)
		b.do(chromedp.MouseEvent(chromedp.MousePressed, x+300, y, chromedp.ButtonLeft))
		eval[string](b, "window.before = "+picture)
		b.do(chromedp.MouseEvent(chromedp.MouseMoved, x+200, y-200, chromedp.ButtonLeft))
		b.until(picture + " !== window.before")
	})
}

func TestBrowserSavesShardsAndStoriesWithoutEdges(t *testing.T) {
	b := newTab(t)
	w := newWorld(t, scenario{files: graphRun + graphPRD(false, "")}, toolDir(t))
	w.run("LC_ALL=C", "ralph-fanout", "run", "--agent", "claude", "--gate", "true", "--only", "R", "--branch", "feature")
	shard := &state.Shard{Branch: "feature-web", Name: "@web", Units: []string{"R"}, State: state.ShardOpen, URL: "https://example.com/pull/1"}
	w.must(state.Store(filepath.Join(w.repo, ".git", "ralph-fanout")).WriteSplit(w.state().ID, state.Split{Shards: []*state.Shard{shard}}))
	b.visit(w.save())
	b.shows("#shards li", "openfeature-web@web, 1 unit")
	b.has(`#shards a[href="https://example.com/pull/1"]`, 1)
	b.click("#graph-fit")
	b.until(inSight(`document.querySelectorAll(".node")`) + " && " + story("D0") + ".getBoundingClientRect().width > 40")
}
