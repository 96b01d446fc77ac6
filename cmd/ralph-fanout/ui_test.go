//go:build browser

package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// markup is a unit's name and its agent's output. Were it ever parsed, it would add an element.
const markup = `<img src=x onerror=alert(1)>&amp;`

// In this run, B waits for the file "go", and the unit named markup fails.
const webRun = `
-- repo/page.txt --
one
old word
-- repo/prd.json --
{"userStories": [
 {"id": "A", "title": "First"},
 {"id": "B", "title": "Second", "dependsOn": ["A"]},
 {"id": "C", "title": "Third", "dependsOn": ["A", "B"]},
 {"id": "` + markup + `", "title": "</script><marquee>title"}]}
-- model.sh --
case $RALPH_UNIT in
A) printf 'one\nnew word\n' > page.txt ;;
B) until [ -e "$WORK/go" ]; do sleep 0.05; done; echo b > b.txt ;;
C) echo c > c.txt ;;
*) echo "$RALPH_UNIT" > bad.txt; event '{"type":"assistant","message":{"content":[{"type":"text","text":"</script><marquee>answer"}]}}' ;;
esac
-- gate --
! cat bad.txt 2>/dev/null
`

// open opens the only unit that a search finds, by keyboard.
func (b tab) open(search, id string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(kb.Escape))
	b.shows("#unit:not([open]) #close", "Close")
	b.do(chromedp.KeyEvent("/" + kb.Backspace + search)) // chromedp types a key even if the page has taken it
	b.shows("#columns", "1 of 4")
	b.shows("#rows [aria-selected=true] code", id)
	b.do(chromedp.KeyEvent(kb.Enter + kb.Enter))
	b.shows("#unit[open] #unit-name", id)
}

func TestBrowserShowsARun(t *testing.T) {
	b := newTab(t)
	w := newWorld(t, scenario{files: webRun}, toolDir(t))
	events := w.background("run", "--json", "--agent", "claude", "--gate", `sh "$WORK/gate"`, "--canary", "0", "--attempts", "1", "--branch", "feature")
	w.await(events, `"unit":"B","state":"running"`)
	b.visit(w.serve().url)

	t.Run("live update", func(t *testing.T) {
		b := tab{t, b.ctx}
		b.shows("#headline", "Running")
		b.shows("#rows [data-state=running]", "B  Secondagent")
		w.must(os.WriteFile(filepath.Join(w.work, "go"), nil, 0o644))
		b.shows("#headline", "Finished")
		b.shows("#filters", "landed 3")
		b.shows("#cost-note", "$1.00")
	})
	t.Run("served", func(t *testing.T) { checkPage(tab{t, b.ctx}) })
	t.Run("saved", func(t *testing.T) {
		b := tab{t, b.ctx}
		b.visit(w.save())
		b.shows("#link", "Saved")
		checkPage(b)
	})
}

func checkPage(b tab) {
	b.shows("#graph .node.chain code", "A|B|C")
	b.shows("#graph .node[data-state=failed] code", markup)
	b.has("#graph path", 3)
	b.has("#graph path.chain", 2)
	b.shows("#failures .command code", "ralph-fanout retry --branch feature --cause ")

	b.open("first", "A")
	b.shows(".diff h3, .diff .del span, .diff .add span", "page.txt|old word|new word")
	b.shows(".diff mark", "old|new")

	b.open("title", markup)
	b.shows("#unit-facts", "</script><marquee>title")
	b.shows("#panel", markup)
	for name, want := range map[string]string{"Diff": markup, "Output": "</script><marquee>answer", "Prompt": "<marquee>title"} {
		b.do(chromedp.Click("#tabs [data-key=" + name + "]"))
		b.shows("#tabs [aria-selected=true]", name)
		b.shows("#panel", want)
	}
	b.has("img, marquee", 0)

	b.do(chromedp.KeyEvent(kb.Escape))
	b.shows("#unit:not([open]) #close", "Close")
	b.do(chromedp.Focus("#timeline"), chromedp.KeyEvent(kb.ArrowDown+kb.ArrowDown+kb.ArrowDown+kb.ArrowDown+kb.End))
	b.shows("#tip div", "Job 1|verifying 1 unit")
	b.shows("#tip div", "|passed|C")
	b.do(chromedp.KeyEvent(kb.ArrowUp + kb.End))
	b.shows("#tip div", "Merger|landing 1 unit")

	b.do(chromedp.KeyEvent("/"+kb.Backspace), chromedp.Focus("#timeline"), chromedp.KeyEvent(kb.ArrowDown+kb.End+kb.Enter))
	b.shows("#filters", "verifying 1 unit at ")
	b.shows("#columns", "1 of 4")
	b.shows("#rows code", "C")
}
