package forge

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/textproto"
	"strconv"
	"strings"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/proc"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/secret"
)

// callTimeout ends a call that the forge never answers. Neither program has a limit of its own.
const callTimeout = 2 * time.Minute

// A response is what `api --include` prints. Its status is 0 if the forge was not reached.
type response struct {
	status int
	header http.Header
	body   []byte
}

func parseResponse(out []byte) response {
	reader := textproto.NewReader(bufio.NewReader(bytes.NewReader(out)))
	first, _ := reader.ReadLine() // without one, there is no status
	words := strings.Fields(first)
	if len(words) < 2 || !strings.HasPrefix(first, "HTTP/") {
		return response{}
	}
	status, _ := strconv.Atoi(words[1])
	header, _ := reader.ReadMIMEHeader() // a bad one shows when the body is read
	body, _ := io.ReadAll(reader.R)
	return response{status, http.Header(header), body}
}

// call sends in, unless it is nil, and reads the answer into out. It waits as long as the rate limits say.
func (c *Client) call(ctx context.Context, method, path string, in, out any) error {
	for refusals := 0; ; refusals++ {
		if err := c.awaitTurn(ctx, in != nil); err != nil {
			return err
		}
		r, err := c.run(ctx, method, path, in)
		now := c.now()
		if in != nil {
			c.nextWrite = now.Add(WriteGap)
		}
		refused := err != nil && r.rateLimited()
		c.next = now.Add(r.pause(refused, refusals, now))
		switch {
		case refused && refusals < maxRetries:
			continue
		case refused:
			return c.limitError()
		case err != nil:
			return err
		}
		if err := json.Unmarshal(r.body, out); err != nil {
			return fmt.Errorf("`%s api` answered in a form that we cannot read: %w; upgrade it, or name the other program with --forge", c.forge.Program, err)
		}
		return nil
	}
}

func (c *Client) run(ctx context.Context, method, path string, in any) (response, error) {
	args := []string{"api", path, "--include", "--method", method}
	var stdin, stderr bytes.Buffer
	if in != nil {
		if err := json.NewEncoder(&stdin).Encode(in); err != nil {
			return response{}, err
		}
		// Some proxies refuse a body that comes without its length.
		args = append(args, "--input", "-", "--header", "Content-Type: application/json", "--header", fmt.Sprint("Content-Length: ", stdin.Len()))
	}
	if c.host != "" && !strings.Contains(c.host, ":") { // the flag takes no port
		args = append(args, "--hostname", c.host)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, callTimeout, errors.New("no answer in "+text.Duration(callTimeout)))
	defer cancel()
	cmd := proc.Command(ctx, c.forge.Program, args...)
	cmd.Dir, cmd.Stdin, cmd.Stderr = c.dir, &stdin, &stderr
	cmd.Env = append(cmd.Env, "NO_COLOR=1", "CLICOLOR_FORCE=0", "GH_FORCE_TTY=") // we read what it prints
	if c.host != "" {
		cmd.Env = append(cmd.Env, c.forge.hostVariable+"="+c.host)
	}
	out, err := cmd.Output()
	r := parseResponse(out)
	if err == nil {
		return r, nil
	} else if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	said := text.Tail(secret.Mask(stderr.String()), 20, 2000)
	switch r.status {
	case 0:
	case http.StatusUnauthorized, http.StatusNotFound: // a private project is "not found" to a stranger
		said += fmt.Sprintf("\nCheck the remote's URL, and `%s auth status`.", c.forge.Program)
	default: // the programs print only "Validation Failed", and the cause is in the body
		said += "\n" + text.Head(text.Line(secret.Mask(string(r.body))), 600)
	}
	endpoint, _, _ := strings.Cut(path, "?")
	return r, fmt.Errorf("`%s api` could not %s %s (%w):\n%s", c.forge.Program, method, text.Line(endpoint), err, text.Indent(text.Clean(said), "    "))
}
