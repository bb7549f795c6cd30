#include "shim/snapshot/items.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Control characters become blanks, so that no line of a text can pass for a line of the snapshot. */
static void put_line(const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++)
        putchar_unlocked((unsigned char)text[i] < ' ' && text[i] != '\t' ? ' ' : text[i]);
    putchar_unlocked('\n');
}

void item_put(ItemState state, const char *key, const char *text)
{
    static const char *const names[] = ITEM_STATE_NAMES;
    printf("%s ", names[state]);
    for (const unsigned char *c = (const unsigned char *)key; *c; c++)
        printf(*c < ' ' || *c == '=' || *c == '\\' ? "\\%03o" : "%c", *c);
    size_t size = text ? strlen(text) : 0;
    while (size && text[size - 1] == '\n')
        size--;
    if (size && !memchr(text, '\n', size)) {
        fputs(" = ", stdout);
        put_line(text, size);
        return;
    }
    putchar('\n');
    for (size_t at = 0, length; at < size; at += length + 1) {
        length = strcspn(text + at, "\n");
        fputs(length ? "| " : "|", stdout);
        put_line(text + at, length);
    }
}

void item_put_error(const char *key, int error)
{
    if (error == ENOENT || error == ENOTDIR)
        item_put(ITEM_ABSENT, key, NULL);
    else if (error == EACCES || error == EPERM)
        item_put(ITEM_DENIED, key, NULL);
    else
        item_put(ITEM_FAILED, key, strerror(error));
}

char *item_read(int fd, size_t most)
{
    char *text = malloc(most + 1);
    size_t size = 0;
    ssize_t got = 0;
    while (text && size < most && (got = read(fd, text + size, most - size)) > 0)
        size += (size_t)got;
    if (!text || (got < 0 && size == 0)) {
        free(text);
        return NULL;
    }
    for (char *nul = text; (nul = memchr(nul, '\0', size - (size_t)(nul - text)));)
        *nul = ' ';
    text[size] = '\0';
    return text;
}
