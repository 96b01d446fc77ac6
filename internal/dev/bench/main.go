// Command bench measures ralph-fanout against its targets and prints the table of
// docs/performance.md. `make bench` runs it.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"time"
)

// A row is one line of the table.
type row struct {
	measure, target, result string
	met                     bool
}

var suites = []struct {
	name string
	run  func(*lab) []row
}{
	{"small", func(l *lab) []row { return l.peers(200, 2) }},
	{"large", func(l *lab) []row { return l.peers(20_000, 10) }},
	{"chain", (*lab).chain},
	{"graphs", (*lab).graphs},
	{"insertions", (*lab).insertions},
	{"batches", (*lab).batches},
	{"queue", (*lab).queue},
	{"flakes", (*lab).flakes},
	{"scale", (*lab).scale},
	{"stories", (*lab).stories},
	{"sync", (*lab).replay},
	{"go", (*lab).goWorkload},
	{"idle", (*lab).idle},
	{"fleet", (*lab).fleet},
	{"screening", (*lab).fleetQueue},
}

func main() {
	l := &lab{}
	flag.StringVar(&l.binary, "binary", "bin/ralph-fanout", "the program to measure")
	flag.StringVar(&l.peerDir, "peers", "", "a node_modules with the peers; without it, only the plain script is compared")
	flag.StringVar(&l.shared, "shared", "../shared", "other people's PRDs and workloads; rows that need them are left out when it is absent")
	flag.StringVar(&l.temporal, "temporal", "", "Temporal's CLI; the fleet's rows are left out when it is absent")
	flag.IntVar(&l.runs, "runs", 3, "runs to take the median of")
	only := flag.String("only", "", "a regular expression of the suites to run")
	flag.Parse()
	if err := l.measure(*only); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (l *lab) measure(only string) (err error) {
	chosen, err := regexp.Compile(only)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	defer func() {
		if r := recover(); r != nil {
			f, ok := r.(failure)
			if !ok {
				panic(r)
			}
			err = f
		}
	}()
	l.open(ctx)
	defer l.close()
	fmt.Println("| Measure | Target | Result | Met |\n|---|---|---|---|")
	for _, suite := range suites {
		if !chosen.MatchString(suite.name) {
			continue
		}
		for _, r := range suite.run(l) {
			met := map[bool]string{true: "yes", false: "**no**"}[r.met]
			fmt.Printf("| %s | %s | %s | %s |\n", r.measure, r.target, r.result, met)
		}
	}
	return nil
}

// median runs one as often as asked.
func median[T float64 | int | time.Duration](l *lab, one func() T) T {
	values := make([]T, l.runs)
	for i := range values {
		values[i] = one()
	}
	return middle(values)
}

func middle[T float64 | int | time.Duration](values []T) T {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}
