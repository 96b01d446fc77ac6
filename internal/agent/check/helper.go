package check

import (
	"context"
	"encoding/gob"
	"encoding/json"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ralph-fanout/ralph-fanout/internal/agent"
	"github.com/ralph-fanout/ralph-fanout/internal/text/secret"
)

const (
	helperArg = "--ralph-internal-check"
	hookArg   = "--hook"

	exitFailed = 1
	exitBroken = 3
	exitBlock  = 10

	// maxBlocks leaves a stuck model to the next attempt, which starts afresh.
	maxBlocks = 3
)

// Taking over in init makes any binary that links this package the script's
// program, test binaries included.
func init() {
	if len(os.Args) < 3 || os.Args[1] != helperArg {
		return
	}
	go func() { syscall.Exit(serve(os.Args[2], slices.Contains(os.Args[3:], hookArg))) }()
	select {}
}

func serve(dir string, hook bool) int {
	ctx, stop := signal.NotifyContext(context.Background(), unix.SIGINT, unix.SIGTERM, unix.SIGHUP)
	defer stop()
	// `check | head` must not end us before we have cleared up.
	signal.Notify(make(chan os.Signal, 1), unix.SIGPIPE)
	if hook && stopsOnPurpose() {
		return 0
	}
	code, err := runExclusive(ctx, dir, hook)
	if ctx.Err() != nil && err != nil {
		fmt.Fprintln(os.Stderr, "The check was interrupted. Run it again, with a longer time limit if that was the cause.")
		return exitBroken
	} else if err != nil {
		fmt.Fprintf(os.Stderr, "The check could not run: %s. Run the gates' commands yourself.\n", secret.Mask(err.Error()))
		return exitBroken
	}
	return code
}

// stopsOnPurpose reports whether the model's last message, in the hook's input, gives up or asks a question.
func stopsOnPurpose() bool {
	var input struct {
		Message string `json:"last_assistant_message"`
	}
	_ = json.NewDecoder(os.Stdin).Decode(&input) // without a message, the work is checked
	return agent.GaveUp(input.Message) || agent.Question(input.Message) != ""
}

// runExclusive waits for any other check to end, and then runs this one.
func runExclusive(ctx context.Context, dir string, hook bool) (int, error) {
	c := &checker{dir: filepath.Join(dir, resultsDir)}
	file, err := os.Open(filepath.Join(dir, specFile))
	if err != nil {
		return 0, err
	}
	defer file.Close()
	if err := gob.NewDecoder(file).Decode(&c.setup); err != nil {
		return 0, err
	}
	busy, err := lock(filepath.Join(dir, busyFile), unix.LOCK_SH)
	if err != nil {
		return 0, err
	}
	defer busy.Close()
	locked := make(chan error, 1)
	go func() {
		var err error
		c.running, err = lock(filepath.Join(dir, runningFile), unix.LOCK_EX)
		locked <- err
	}()
	select {
	case <-ctx.Done():
		return 0, ctx.Err()
	case err := <-locked:
		if err != nil {
			return 0, err
		}
	}
	defer c.running.Close()

	// A sandbox may allow writes only to a temp folder of its own. The check works there, but forgets.
	if updateMemory(c.dir, func(*memory) {}) != nil {
		if c.dir, err = os.MkdirTemp("", "ralph-check-"); err != nil {
			return 0, err
		}
		defer os.RemoveAll(c.dir)
	}
	if err := c.scratch().Prepare(ctx); err != nil {
		return 0, err
	}
	if err := c.recoverKilled(ctx); err != nil {
		return 0, err
	}
	if hook {
		return c.answerHook(ctx)
	}
	// gemini ends a command that is silent for five minutes.
	keepAlive := time.NewTicker(time.Minute)
	defer keepAlive.Stop()
	go func() {
		for range keepAlive.C {
			fmt.Fprintln(os.Stderr, "The gates are still running.")
		}
	}()
	return c.answerAgent(ctx)
}

func (c *checker) answerAgent(ctx context.Context) (int, error) {
	w, err := c.currentWork(ctx)
	if err != nil {
		return 0, err
	}
	// A failure is tried again: the agent may have installed what was missing.
	r := c.known(ctx, w)
	if r.known && r.passed {
		fmt.Println("Nothing has changed since the check passed.")
	} else {
		fmt.Println("Checking. Change no file until this ends.")
		if r, err = c.check(ctx, w); err != nil {
			return 0, err
		}
	}
	fmt.Print(c.report(r))
	if !r.passed {
		return exitFailed, nil
	}
	return 0, nil
}

func (c *checker) answerHook(ctx context.Context) (int, error) {
	if loadMemory(c.dir).Blocks >= maxBlocks {
		return 0, nil
	}
	w, err := c.currentWork(ctx)
	if err != nil || len(w.changes) == 0 {
		return 0, err
	}
	r := c.known(ctx, w)
	if !r.known {
		if r, err = c.check(ctx, w); err != nil {
			return 0, err
		}
	}
	if r.passed {
		return 0, nil
	}
	fmt.Fprintf(os.Stderr, "%sFix this, then run %s. If you cannot, end your answer with a line that begins with FAIL and says why.\n",
		c.report(r), c.Script)
	return exitBlock, updateMemory(c.dir, func(m *memory) { m.Blocks++ })
}

func (c *checker) report(r result) string {
	report := secret.Mask(strings.Join(c.notes, "")) + r.output
	if r.passed {
		report += "All gates pass.\n"
	}
	return report
}
