/* A git.exe for the tests under wine, which hands each call to Linux's git.
 *
 * Wine can start a Linux program, but gives it no pipes and tells no exit code, so all of those travel through files.
 * Paths on drive C are translated in the arguments and in what `git rev-parse` prints. The bridge cannot show
 * Git for Windows' own ways, such as names that ignore case. */
#include <windows.h>

#include <stdio.h>
#include <string.h>

static char *(*unix_name)(const WCHAR *);
static WCHAR script_name[MAX_PATH];
static char bytes[1 << 17];

/* Opens the file beside the script whose name has this ending. */
static FILE *open_beside(const WCHAR *ending, const WCHAR *mode) {
    WCHAR name[MAX_PATH + 8];
    return _wfopen(wcscat(wcscpy(name, script_name), ending), mode);
}

/* Writes one word for the shell. */
static void write_word(FILE *script, const WCHAR *word) {
    BOOL is_path = word[0] && word[1] == ':' && (word[2] == '\\' || word[2] == '/');
    const char *text = is_path ? unix_name(word) : NULL;
    if (!text) {
        WideCharToMultiByte(CP_UTF8, 0, word, -1, bytes, sizeof bytes, NULL, NULL);
        text = bytes;
    }
    fputc('\'', script);
    for (; *text; text++) {
        if (*text == '\'') {
            fputs("'\\''", script);
        } else {
            fputc(*text, script);
        }
    }
    fputc('\'', script);
}

static void save_input(void) {
    FILE *input = open_beside(L".in", L"wb");
    DWORD count;
    while (ReadFile(GetStdHandle(STD_INPUT_HANDLE), bytes, sizeof bytes, &count, NULL) && count) {
        fwrite(bytes, 1, count, input);
    }
    fclose(input);
}

static void relay(const WCHAR *ending, DWORD stream) {
    FILE *output = open_beside(ending, L"rb");
    DWORD count;
    while (output && (count = fread(bytes, 1, sizeof bytes, output))) {
        WriteFile(GetStdHandle(stream), bytes, count, &count, NULL);
    }
}

static void write_script(WCHAR **args, WCHAR **variables) {
    WCHAR here[4096];
    BOOL prints_paths = FALSE;
    FILE *script = open_beside(L"", L"wb");
    GetCurrentDirectoryW(4096, here);
    fputs("(cd ", script);
    write_word(script, here);
    fputs(" && exec /usr/bin/env -i PATH=/usr/bin:/bin", script);
    for (; *variables; variables++) {
        WCHAR *sign = wcschr(*variables, '=');
        if (sign && (!wcsncmp(*variables, L"GIT_", 4) || !wcsncmp(*variables, L"HOME=", 5) ||
                     !wcsncmp(*variables, L"BLANK=", 6))) {
            fprintf(script, " %.*ls=", (int)(sign - *variables), *variables);
            write_word(script, sign + 1);
        }
    }
    fputs(" git", script);
    for (args++; *args; args++) {
        prints_paths |= !wcscmp(*args, L"rev-parse");
        fputc(' ', script);
        write_word(script, *args);
    }
    fputs(") <\"$0.in\" >\"$0.out\" 2>\"$0.err\"; echo $? >\"$0.new\"\n", script);
    if (prints_paths) {
        fputs("/bin/sed -i 's|^/.*/drive_c/|C:/|' \"$0.out\"\n", script);
    }
    fputs("/bin/mv \"$0.new\" \"$0.code\"\n", script);
    fclose(script);
}

int wmain(int count, WCHAR **args, WCHAR **variables) {
    (void)count;
    unix_name = (void *)GetProcAddress(GetModuleHandleA("kernel32"), "wine_get_unix_file_name");
    GetTempFileNameW(L"C:\\windows\\temp", L"git", 0, script_name);
    save_input();
    write_script(args, variables);

    char line[4096];
    STARTUPINFOA start = {.cb = sizeof start};
    PROCESS_INFORMATION process;
    snprintf(line, sizeof line, "Z:\\bin\\sh \"%s\"", unix_name(script_name));
    if (!CreateProcessA("Z:\\bin\\sh", line, NULL, NULL, FALSE, 0, NULL, NULL, &start, &process)) {
        return 127;
    }
    FILE *answer = NULL;
    for (int waits = 0; waits < 6000 && !(answer = open_beside(L".code", L"rb")); waits++) {
        Sleep(5);
    }
    int code = 124;
    if (answer && fscanf(answer, "%d", &code) != 1) {
        code = 125;
    }
    relay(L".out", STD_OUTPUT_HANDLE);
    relay(L".err", STD_ERROR_HANDLE);
    return code;
}
