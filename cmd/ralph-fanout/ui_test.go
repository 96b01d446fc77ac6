//go:build browser

package main

import (
	"bufio"
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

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

// A tab is a page in Chromium.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// shows waits until the texts of the elements that selector matches, joined by "|", contain want.
func (b tab) shows(selector, want string) {
	b.t.Helper()
	const texts = `(selector) => [...document.querySelectorAll(selector)].map((e) => e.textContent).join("|")`
	if _, err := chromedp.Run(b.ctx, chromedp.PollFunction[bool](`(selector, want) => (`+texts+`)(selector).includes(want)`,
		chromedp.WithPollingArgs(selector, want), chromedp.WithPollingInterval(50*time.Millisecond), chromedp.WithPollingTimeout(time.Minute))); err != nil {
		got, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("("+texts+")("+strconv.Quote(selector)+")"))
		b.t.Fatalf("%s shows %q, want %q: %v", selector, got, want, err)
	}
}

func (b tab) has(selector string, want int) {
	b.t.Helper()
	if n, err := chromedp.Run(b.ctx, chromedp.Evaluate[int]("document.querySelectorAll("+strconv.Quote(selector)+").length")); n != want || err != nil {
		b.t.Errorf("%d elements match %s, want %d: %v", n, selector, want, err)
	}
}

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

func openBrowser(t *testing.T) tab {
	program, err := exec.LookPath(cmp.Or(os.Getenv("CHROMIUM"), "chromium"))
	if err != nil {
		t.Skip("chromium is not installed")
	}
	ctx, cancel := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program),
		chromedp.Env("HOME="+t.TempDir()), chromedp.WindowSize(1280, 1200), chromedp.WSURLReadTimeout(2*time.Minute))...)
	t.Cleanup(cancel)
	ctx, _ = chromedp.NewContext(ctx)
	t.Cleanup(func() { _ = chromedp.Cancel(ctx) }) // the browser's own goodbye leaves no process writing to HOME
	return tab{t, ctx}
}

// background starts ralph-fanout, and interrupts it when the test ends.
func (w *world) background(args ...string) *bufio.Reader {
	cmd := exec.CommandContext(w.t.Context(), "ralph-fanout", args...)
	cmd.Dir, cmd.Env, cmd.Cancel = w.repo, w.env, func() error { return cmd.Process.Signal(os.Interrupt) }
	out, err := cmd.StdoutPipe()
	w.must(err)
	w.must(cmd.Start())
	w.t.Cleanup(func() { _ = cmd.Wait() })
	return bufio.NewReader(out)
}

func TestBrowserShowsARun(t *testing.T) {
	b := openBrowser(t)
	console := chromedp.Console(b.ctx)
	w := newWorld(t, scenario{files: webRun}, toolDir(t))
	events := w.background("run", "--json", "--agent", "claude", "--gate", `sh "$WORK/gate"`, "--canary", "0", "--attempts", "1", "--branch", "feature")
	for line := ""; !strings.Contains(line, `"unit":"B","state":"running"`); {
		var err error
		line, err = events.ReadString('\n')
		w.must(err)
	}
	url, err := w.background("ui").ReadString('\n')
	w.must(err)
	b.do(chromedp.Navigate(strings.TrimSpace(url)))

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
		b, file := tab{t, b.ctx}, filepath.Join(w.work, "report.html")
		out, _ := w.run("LC_ALL=C", "ralph-fanout", "report", "--html", file)
		if w.read(file) == "" {
			t.Fatalf("report wrote no file: %s", out)
		}
		b.do(chromedp.Navigate("file://" + file))
		b.shows("#link", "Saved")
		checkPage(b)
	})

	// The browser logs every exception, refused load and breach of the page's policy.
	_, err = chromedp.Run(b.ctx, chromedp.Evaluate[chromedp.Void](`console.log("end")`))
	w.must(err)
	for message, err := range console {
		if w.must(err); message.Text == "end" {
			break
		}
		t.Errorf("the console has: %s", message)
	}
}

func checkPage(b tab) {
	b.shows("#graph .node.chain code", "A|B|C")
	b.shows("#graph .node[data-state=failed] code", markup)
	b.has("#graph path", 3)
	b.has("#graph path.chain", 2)
	b.shows("#failures .command code", "ralph-fanout retry --branch feature --cause 1")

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
