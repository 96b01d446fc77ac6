//go:build browser

package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

var chromium = cmp.Or(os.Getenv("CHROMIUM"), "chromium")

// browser starts the one Chromium that all tests share.
var browser = sync.OnceValues(func() (context.Context, error) {
	home, err := os.MkdirTemp("", "chromium")
	if err != nil {
		return nil, err
	}
	ctx, cancel := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(chromium),
		chromedp.Env("HOME="+home), chromedp.WSURLReadTimeout(2*time.Minute))...)
	ctx, _ = chromedp.NewContext(ctx)
	afterTests = func() {
		_ = chromedp.Cancel(ctx) // the browser's own goodbye leaves no process writing to HOME
		cancel()
		_ = os.RemoveAll(home) // it is among the temporary files
	}
	return ctx, chromedp.Do(ctx)
})

// A tab is a page in Chromium. Only the newest is sure to be drawn, so tests with tabs are not parallel.
type tab struct {
	t   *testing.T
	ctx context.Context
}

// newTab opens a tab of 1280 by 1200 px. The test fails if the browser logs an exception, a refused load
// or a breach of the page's policy, unless the message contains one of expected.
func newTab(t *testing.T, expected ...string) tab {
	t.Helper()
	if _, err := exec.LookPath(chromium); err != nil {
		t.Skip("chromium is not installed")
	}
	parent, err := browser()
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := chromedp.NewContext(parent)
	t.Cleanup(cancel)
	b := tab{t, ctx}
	// The tab lasts as long as the context of its first step.
	if err := chromedp.Do(ctx, chromedp.EmulateViewport(1280, 1200)); err != nil {
		t.Fatal(err)
	}
	expected = append(expected, "net::ERR_CONNECTION_", "net::ERR_EMPTY_RESPONSE") // servers end before the tab does
	console := chromedp.Console(ctx)
	t.Cleanup(func() {
		eval[chromedp.Void](b, `console.log("end")`)
		for message, err := range console {
			if err != nil {
				t.Fatal(err)
			}
			if message.Text == "end" {
				break
			}
			if !slices.ContainsFunc(expected, func(part string) bool { return strings.Contains(message.Text, part) }) {
				t.Errorf("the console has: %s", message)
			}
		}
	})
	return b
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, time.Minute)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// visit loads a page, and waits until it is drawn.
func (b tab) visit(url string) {
	b.t.Helper()
	b.do(chromedp.Navigate(url))
	b.until(`document.querySelector("#branch").textContent`)
}

// press types real keys, such as "j" or kb.Enter.
func (b tab) press(keys string) { b.t.Helper(); b.do(chromedp.KeyEvent(keys)) }

func (b tab) click(selector string) { b.t.Helper(); b.do(chromedp.Click(chromedp.CSS(selector))) }

// eval returns the value of an expression, which may be a promise.
func eval[T any](b tab, expression string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	if err != nil {
		b.t.Fatalf("%s: %v", expression, err)
	}
	return value
}

// holds waits until an expression, which may use await, is truthy. It outlasts a reload, and an expression that throws at first.
func (b tab) holds(expression string) error {
	for start := time.Now(); ; time.Sleep(50 * time.Millisecond) {
		ok, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("(async () => Boolean("+expression+"))()", chromedp.EvalAwaitPromise))
		if ok {
			return nil
		}
		if time.Since(start) > time.Minute {
			return cmp.Or(err, context.DeadlineExceeded)
		}
	}
}

func (b tab) until(expression string) {
	b.t.Helper()
	if err := b.holds(expression); err != nil {
		b.t.Fatalf("%s is not true: %v", expression, err)
	}
}

// shows waits until the texts of the elements that selector matches, joined by "|", contain want.
func (b tab) shows(selector, want string) {
	b.t.Helper()
	texts := fmt.Sprintf(`[...document.querySelectorAll(%q)].map((e) => e.textContent).join("|")`, selector)
	if err := b.holds(fmt.Sprintf("%s.includes(%q)", texts, want)); err != nil {
		b.t.Fatalf("%s shows %q, want %q: %v", selector, eval[string](b, texts), want, err)
	}
}

func (b tab) has(selector string, want int) {
	b.t.Helper()
	if n := eval[int](b, "document.querySelectorAll("+strconv.Quote(selector)+").length"); n != want {
		b.t.Errorf("%d elements match %s, want %d", n, selector, want)
	}
}

// A process is ralph-fanout in the background.
type process struct {
	*exec.Cmd
	out *bufio.Reader
}

// background starts ralph-fanout, and interrupts it when the test ends.
func (w *world) background(args ...string) process {
	cmd := exec.CommandContext(w.t.Context(), "ralph-fanout", args...)
	cmd.Dir, cmd.Env, cmd.Cancel = w.repo, w.env, func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = time.Minute
	out, err := cmd.StdoutPipe()
	w.must(err)
	w.must(cmd.Start())
	w.t.Cleanup(func() { _ = cmd.Wait() })
	return process{cmd, bufio.NewReader(out)}
}

// await returns the process's next line that contains part.
func (w *world) await(p process, part string) string {
	w.t.Helper()
	for {
		line, err := p.out.ReadString('\n')
		if w.must(err); strings.Contains(line, part) {
			return strings.TrimSpace(line)
		}
	}
}

type pageServer struct {
	process
	url string
}

// serve starts `ui`.
func (w *world) serve(args ...string) pageServer {
	w.t.Helper()
	p := w.background(append([]string{"ui"}, args...)...)
	return pageServer{p, w.await(p, "http://")}
}

// save returns the address of a new `report --html`.
func (w *world) save() string {
	w.t.Helper()
	file := filepath.Join(w.t.TempDir(), "report.html")
	if out, _ := w.run("LC_ALL=C", "ralph-fanout", "report", "--html", file); w.read(file) == "" {
		w.t.Fatalf("report wrote no file: %s", out)
	}
	return "file://" + file
}
