package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type storedComment struct {
	ID   int    `json:"id"`
	Body string `json:"body"`
	User struct {
		Login string `json:"login"`
	} `json:"user"`
}

// hub stands in for GitHub's API, with one pull request. A comment's ID is its index.
type hub struct {
	comments []storedComment
	// onWrite is the status that a write gets, if it is not 0.
	onWrite int
	env     map[string]string
}

func (h *hub) add(login, body string) {
	c := storedComment{ID: len(h.comments), Body: body}
	c.User.Login = login
	h.comments = append(h.comments, c)
}

func newHub(t *testing.T) *hub {
	h, mux := &hub{}, http.NewServeMux()
	mux.HandleFunc("GET /repos/o/r/issues/7/comments", func(w http.ResponseWriter, r *http.Request) {
		page, _ := strconv.Atoi(r.FormValue("page"))
		first := (max(page, 1) - 1) * 100
		if first+100 < len(h.comments) {
			w.Header().Set("Link", fmt.Sprintf(`<http://%s%s?page=%d>; rel="next"`, r.Host, r.URL.Path, max(page, 1)+1))
		}
		assert.NoError(t, json.NewEncoder(w).Encode(h.comments[first:min(first+100, len(h.comments))]))
	})
	write := func(w http.ResponseWriter, r *http.Request) {
		var sent storedComment
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&sent))
		assert.Equal(t, "Bearer token", r.Header.Get("Authorization"))
		id, _ := strconv.Atoi(r.PathValue("id"))
		switch {
		case h.onWrite != 0:
			http.Error(w, `{"message": "Resource not accessible by integration"}`, h.onWrite)
		case len(sent.Body) > limit:
			http.Error(w, `{"message": "Body is too long"}`, http.StatusUnprocessableEntity)
		case r.Method == http.MethodPost:
			h.add(workflowUser, sent.Body)
		default:
			h.comments[id].Body = sent.Body
		}
	}
	mux.HandleFunc("POST /repos/o/r/issues/7/comments", write)
	mux.HandleFunc("PATCH /repos/o/r/issues/comments/{id}", write)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	h.env = map[string]string{
		"GITHUB_API_URL":      server.URL,
		"GITHUB_REPOSITORY":   "o/r",
		"PULL_REQUEST":        "7",
		"GITHUB_TOKEN":        "token",
		"GITHUB_STEP_SUMMARY": filepath.Join(t.TempDir(), "summary"),
	}
	return h
}

func (h *hub) post(t *testing.T, reports ...string) (summary string, err error) {
	var files []string
	for _, text := range reports {
		file := filepath.Join(t.TempDir(), "report.md")
		require.NoError(t, os.WriteFile(file, []byte(text), 0o600))
		files = append(files, file)
	}
	_, err = run(t.Context(), func(name string) string { return h.env[name] }, files)
	written, _ := os.ReadFile(h.env["GITHUB_STEP_SUMMARY"])
	return string(written), err
}

func TestOneCommentIsUpdatedInPlace(t *testing.T) {
	h := newHub(t)
	h.add("visitor", marker+"planted")
	h.add(workflowUser, "another workflow's")
	for range 240 {
		h.add("reviewer", "a remark")
	}
	_, err := h.post(t, "dev\n", "prod\n")
	require.NoError(t, err)
	require.Len(t, h.comments, 243)
	assert.Equal(t, marker+"\n\ndev\n\n\nprod\n", h.comments[242].Body)

	h.env["NOTE"] = "For commit abc."
	_, err = h.post(t)
	require.NoError(t, err)
	require.Len(t, h.comments, 243, "it is found on the third page")
	assert.Contains(t, h.comments[242].Body, "For commit abc.\n\n**There is no report")
	assert.Equal(t, marker+"planted", h.comments[0].Body)
	assert.Equal(t, "another workflow's", h.comments[1].Body)
}

func TestWithoutPermissionTheSummaryHasTheReport(t *testing.T) {
	h := newHub(t)
	h.onWrite = http.StatusForbidden
	summary, err := h.post(t, "the plan")
	require.NoError(t, err)
	assert.Contains(t, summary, "the plan")
	assert.Empty(t, h.comments)

	h.onWrite = http.StatusInternalServerError
	_, err = h.post(t, "the plan")
	require.ErrorContains(t, err, "500")

	h.onWrite, h.env["GITHUB_STEP_SUMMARY"] = http.StatusForbidden, ""
	_, err = h.post(t, "the plan")
	require.ErrorContains(t, err, "403", "the report went nowhere")
}

func TestTooLongForAComment(t *testing.T) {
	h := newHub(t)
	summary, err := h.post(t, strings.Repeat("x", limit))
	require.NoError(t, err)
	assert.Greater(t, len(summary), limit)
	assert.Contains(t, h.comments[0].Body, "The job summary has them")
}
