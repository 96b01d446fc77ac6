package mockmodel

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"strings"
)

// An openaiItem is an entry of a conversation in OpenAI's Responses API, which codex speaks.
type openaiItem struct {
	Type      string          `json:"type"`
	ID        string          `json:"id,omitempty"`
	Role      string          `json:"role,omitempty"`
	Content   json.RawMessage `json:"content,omitempty"`
	CallID    string          `json:"call_id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Namespace string          `json:"namespace,omitempty"`
	Arguments string          `json:"arguments,omitempty"`
	Input     string          `json:"input,omitempty"`
	Output    json.RawMessage `json:"output,omitempty"`
}

type openaiRequest struct {
	Model string       `json:"model"`
	Input []openaiItem `json:"input"`
	Tools []openaiItem `json:"tools"`
}

type openaiUsage struct {
	usage
	Total int `json:"total_tokens"`
}

type openaiResponse struct {
	ID    string      `json:"id"`
	Usage openaiUsage `json:"usage,omitzero"`
}

type openaiEvent struct {
	Type     string         `json:"type"`
	Response openaiResponse `json:"response,omitzero"`
	Item     openaiItem     `json:"item,omitzero"`
}

type openaiFailure struct {
	Error struct {
		apiError
		Code     string `json:"code,omitempty"`
		ResetsAt int64  `json:"resets_at,omitempty"`
	} `json:"error"`
}

func (s *Server) respondOpenAI(w http.ResponseWriter, r *http.Request) {
	var req openaiRequest
	if err := json.NewDecoder(r.Body).Decode(&req); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	id, step := s.next(r, req.summary())
	maps.Copy(w.Header(), step.Header)
	switch {
	case step.Hang:
	case step.Status != 0:
		var failure openaiFailure
		failure.Error.apiError, failure.Error.Code = apiError{step.ErrorType, step.Text}, step.ErrorType
		if reset, ok := step.limitReset(); ok {
			failure.Error.Type, failure.Error.ResetsAt = "usage_limit_reached", reset.Unix()
		}
		writeJSON(w, step.Status, failure)
	default:
		name := fmt.Sprint("resp_", id)
		w.Header().Set("Content-Type", "text/event-stream")
		for _, e := range []openaiEvent{
			{Type: "response.created", Response: openaiResponse{ID: name}},
			{Type: "response.output_item.done", Item: step.openaiItem(id)},
			{Type: "response.completed", Response: openaiResponse{name, openaiUsage{usage{Input: 1000, Output: 50}, 1050}}},
		} {
			fmt.Fprintf(w, "event: %s\ndata: %s\n\n", e.Type, marshal(e))
		}
	}
}

func (r openaiRequest) summary() Request {
	call := Request{Model: r.Model}
	var prompt []string
	for _, item := range r.Input {
		switch {
		case item.Role == "assistant", strings.HasSuffix(item.Type, "_call"):
			call.Turn++
		case item.Output != nil:
			call.History = append(call.History, contentTexts(item.Output)...)
		case item.Role == "user" && call.Turn == 0:
			prompt = append(prompt, contentTexts(item.Content)...)
		}
	}
	call.Prompt = strings.Join(prompt, "\n")
	for _, tool := range r.Tools {
		call.Tools = append(call.Tools, tool.Name)
	}
	return call
}

func (s Step) openaiItem(id int64) openaiItem {
	item := openaiItem{Type: "function_call", CallID: fmt.Sprint("call_", id)}
	switch s.Tool {
	case "":
		content := marshal([]block{{Type: "output_text", Text: &s.Text}})
		return openaiItem{Type: "message", ID: fmt.Sprint("msg_", id), Role: "assistant", Content: json.RawMessage(content)}
	case "Bash":
		// A command that outlasts yield_time_ms is left running, for the model to poll.
		item.Name, item.Arguments = "exec_command", fmt.Sprintf(`{"cmd":%s,"yield_time_ms":30000}`, marshal(s.Input["command"]))
	case "Write":
		lines := strings.ReplaceAll(strings.TrimSuffix(s.Input["content"], "\n"), "\n", "\n+")
		item.Type, item.Name = "custom_tool_call", "apply_patch"
		item.Input = fmt.Sprintf("*** Begin Patch\n*** Add File: %s\n+%s\n*** End Patch\n", s.Input["file_path"], lines)
	default:
		item.Name, item.Arguments = s.Tool, marshal(s.Input)
		if namespace, name, ok := strings.Cut(s.Tool, "."); ok {
			item.Namespace, item.Name = namespace, name
		}
	}
	return item
}
