package term

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// Choose asks the person at the terminal to pick one of options by its number.
func Choose(ctx context.Context, question string, options []string) (string, error) {
	for i, option := range options {
		fmt.Fprintf(os.Stderr, "%3d  %s\n", i+1, text.Name(option))
	}
	// One read at a time, so that none is left waiting for what is typed afterwards.
	in, read := bufio.NewScanner(os.Stdin), make(chan bool, 1)
	for {
		fmt.Fprintf(os.Stderr, "%s [1-%d] ", question, len(options))
		go func() { read <- in.Scan() }()
		select {
		case <-ctx.Done():
			return "", ctx.Err()
		case ok := <-read:
			if !ok {
				return "", errors.New("nothing was chosen")
			}
			if n, err := strconv.Atoi(strings.TrimSpace(in.Text())); err == nil && n >= 1 && n <= len(options) {
				return options[n-1], nil
			}
		}
	}
}
