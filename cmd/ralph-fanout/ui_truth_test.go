//go:build browser

package main

import (
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// stagesOfFirst is the first attempt's stages, as the timeline draws them.
const stagesOfFirst = `(({work, stagesOf}) => stagesOf(work().attempts[0]))(await import("page/work.js"))`

func (w *world) put(name, content string) {
	w.t.Helper()
	w.must(os.WriteFile(filepath.Join(w.work, "next"), []byte(content), 0o644))
	w.must(os.Rename(filepath.Join(w.work, "next"), filepath.Join(w.work, name)))
}

func TestBrowserTellsOfALostServerAndACrash(t *testing.T) {
	b := newTab(t, "403")
	w := newWorld(t, scenario{files: `
-- repo/prd.json --
{"userStories": [{"id": "A", "title": "First"}]}
-- model.sh --
until [ -e "$WORK/go" ] || [ ! -d "$WORK" ]; do sleep 0.1; done; echo a > a.txt
`}, toolDir(t))
	run := w.background("run", "--json", "--agent", "claude", "--gate", "true", "--gate", "test -d .", "--canary", "0", "--branch", "feature")
	w.await(run, `"unit":"A","state":"running"`)
	server := w.serve()
	b.visit(server.url + "#unit=A")
	b.shows("#unit-state", "running")

	// A server that hangs.
	w.must(server.Process.Signal(syscall.SIGSTOP))
	b.shows("#unit-trouble:not([hidden])", "No answer from `ralph-fanout ui`. Last seen ")
	b.shows("#headline, #link, #unit-state", "Out of date||running when last seen")
	b.shows("title", "Out of date")
	w.must(server.Process.Signal(syscall.SIGCONT))
	b.shows("#headline, #link", "Running|Updating live")
	b.has(".trouble:not([hidden])", 0)

	// The agent has now run for seconds, which a page that saw none of them must know.
	const agentTime = stagesOfFirst + `.some((s) => s.stage === "agent" && s.length > 1000)`
	b.do(chromedp.Reload())
	b.until(agentTime)
	saved := w.save()

	w.must(run.Process.Kill())
	b.shows("#headline", "Interrupted")
	b.shows("#notes", "The time lacks the end of 1 attempt cut short.")
	b.shows("#stats div", "Time≥ ")
	b.until(agentTime)
	cut := w.state().Units[0].History[0]
	logged := "interrupted after at least " + text.Duration(cut.Ended.Sub(cut.Started))

	w.put("go", "")
	w.sh("ralph-fanout resume")
	b.shows("#headline", "Finished")
	b.shows("#notes", "The cost lacks some usage of 1 attempt cut short.")
	w.equal("logs", regexp.MustCompile(`interrupted after [^(\n]*s`).FindString(w.sh("ralph-fanout logs A")), logged)
	w.equal("the attempt's time", eval[int64](b, `import("page/run.js").then(({run, lasted}) => lasted(run.units[0].history[0]))`), cut.Ended.Sub(cut.Started).Milliseconds())
	w.equal("the gates' spans", eval[string](b, `import("page/run.js").then(({run}) => run.units[0].history[1].spans.flatMap((s) => s.command ?? []).join())`), "true,test -d .")

	// A server that ends, and another in its place.
	w.must(server.Process.Kill())
	_ = server.Wait() // it was killed
	b.shows("#trouble:not([hidden])", ": Finished.")
	address, err := url.Parse(server.url)
	w.must(err)
	w.serve("--port", address.Port())
	b.shows("#trouble", "has been restarted")

	b.visit(saved)
	b.shows("#headline", "Running when saved")
	b.until(agentTime)
}

func TestBrowserTellsOfConflictsEditsAndCauses(t *testing.T) {
	const stories = `{"userStories": [{"id": "A", "title": "a"}, {"id": "B", "title": "b"}, {"id": "X", "title": "x", "dependsOn": ["A"]},
		{"id": "Y", "title": "y", "dependsOn": ["A"]}`
	b := newTab(t)
	w := newWorld(t, scenario{files: `
-- repo/line.txt --
old
-- repo/prd.json --
` + stories + `, {"id": "SLOW", "title": "s"}]}
-- model.sh --
case $RALPH_UNIT in
A|B) touch "$WORK/$RALPH_UNIT"; until [ -e "$WORK/A" ] && [ -e "$WORK/B" ]; do sleep 0.1; done; echo "$RALPH_UNIT" > line.txt ;;
X) [ -e "$WORK/mend" ] && rm -f bad.txt && echo x > x.txt || echo "error: no widget" > bad.txt ;;
Y) echo "error: wrong colour" > bad.txt ;;
SLOW) while [ -d "$WORK" ]; do sleep 0.1; done ;;
esac
`}, toolDir(t))
	run := w.background("run", "--json", "--agent", "claude", "--gate", "! cat bad.txt 2>/dev/null", "--canary", "0", "--attempts", "1", "-j", "3", "--branch", "feature")
	w.await(run, `"unit":"SLOW","state":"running"`)
	server := w.serve()
	b.visit(server.url)
	b.shows("#stats div", "Landed21 of 2 at the first attempt|Failed2")
	b.shows("#notes", "The cost lacks 1 running attempt.")
	for _, u := range w.state().Units[:2] {
		if len(u.History) > 1 {
			b.visit(server.url + "#unit=" + u.ID)
		}
	}
	b.shows(".attempts .conflict + span", "line.txt")

	w.put("repo/prd.json", stories+`, {"id": "SLOW", "title": "s", "dependsOn": ["NOBODY"]}]}`)
	b.shows("#notes", "NOBODY")
	w.sh("ralph-fanout status | grep NOBODY; ralph-fanout status --json | grep '\"warning\":.*NOBODY'")

	w.put("repo/prd.json", stories+"]}")
	b.shows("#headline", "Finished")
	b.shows("#notes", "1 unit removed from the plan")
	b.until(`!document.querySelector("#notes").textContent.includes("NOBODY")`)
	b.until(`(await import("page/work.js")).work().attempts.some((a) => a.unit.id === "SLOW")`)
	_ = run.Wait() // units have failed

	// The second cause becomes the first, and stays the chosen one.
	b.visit(server.url + "#q=")
	b.shows("#unit:not([open]) #close", "Close")
	b.click(`#failures .cause[data-key*="wrong-colour"]`)
	b.shows("#columns", "1 of 4")
	w.put("mend", "")
	w.run("LC_ALL=C", "ralph-fanout", "retry", "X")
	b.shows("#failure-count", "1 unit, 1 cause")
	b.shows("#columns", "1 of 4")
	b.shows("#rows code", "Y")
	b.has(`#failures .cause[aria-pressed=true]`, 1)

	b.visit(w.save() + "#unit=SLOW")
	b.shows("#unit-facts", "removed from the plan")
	b.shows(".attempts", "Attempt 1interrupted")
}
