/* The addresses that names have resolved to. No entry is ever evicted, since a deny rule on a name
 * applies through these addresses. Once the cache is full, a look-up that brings a new address
 * fails. */
#include "core/net/rules.h"

#include "base/text.h"

#include <errno.h>
#include <netdb.h>
#include <pthread.h>
#include <stdlib.h>

enum { ENTRIES_MAX = 16384 };

struct mb_dns_cache {
    pthread_mutex_t lock;
    size_t noted;
    struct entry {
        char *name;
        struct mb_address address;
    } entries[ENTRIES_MAX];
};

struct mb_dns_cache *mb_dns_cache_new(void)
{
    struct mb_dns_cache *dns_cache = mb_heap_alloc(1, sizeof *dns_cache);
    pthread_mutex_init(&dns_cache->lock, NULL);
    return dns_cache;
}

/* Returns false if the cache is full. */
static bool note(struct mb_dns_cache *dns_cache, const char *name, const struct mb_address *address)
{
    for (const struct entry *old = dns_cache->entries; old < dns_cache->entries + dns_cache->noted;
         old++)
        if (memcmp(&old->address, address, sizeof *address) == 0 && mb_equal(old->name, name))
            return true;
    if (dns_cache->noted == ENTRIES_MAX)
        return false;
    struct entry *entry = &dns_cache->entries[dns_cache->noted++];
    entry->name = memcpy(mb_heap_alloc(strlen(name) + 1, 1), name, strlen(name) + 1);
    entry->address = *address;
    return true;
}

int mb_dns_cache_look_up(struct mb_dns_cache *dns_cache, const char *name,
                         struct mb_answers *answers)
{
    struct addrinfo *list;
    answers->count = 0;
    int result = getaddrinfo(name, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &list);
    if (result != 0)
        return result == EAI_NONAME || result == EAI_NODATA ? -ENOENT : -EAGAIN;

    pthread_mutex_lock(&dns_cache->lock);
    for (const struct addrinfo *one = list; one && answers->count < MB_ANSWERS_MAX;
         one = one->ai_next) {
        struct sockaddr_storage raw = {0};
        struct mb_endpoint found;
        memcpy(&raw, one->ai_addr, one->ai_addrlen < sizeof raw ? one->ai_addrlen : sizeof raw);
        if (mb_endpoint_read(&raw, one->ai_addrlen, &found) &&
            note(dns_cache, name, &found.address))
            answers->addresses[answers->count++] = found.address;
    }
    pthread_mutex_unlock(&dns_cache->lock);
    freeaddrinfo(list);
    return answers->count > 0 ? 0 : -EAGAIN;
}

bool mb_dns_cache_any(struct mb_dns_cache *dns_cache,
                      bool (*visit)(void *context, const char *name,
                                    const struct mb_address *address),
                      void *context)
{
    bool found = false;
    if (dns_cache == NULL)
        return false;
    pthread_mutex_lock(&dns_cache->lock);
    for (size_t i = 0; i < dns_cache->noted && !found; i++)
        found = visit(context, dns_cache->entries[i].name, &dns_cache->entries[i].address);
    pthread_mutex_unlock(&dns_cache->lock);
    return found;
}

void mb_dns_cache_name(struct mb_dns_cache *dns_cache, const struct mb_address *address, char *name,
                       size_t size)
{
    if (dns_cache == NULL)
        return;
    pthread_mutex_lock(&dns_cache->lock);
    for (size_t i = 0; i < dns_cache->noted; i++)
        if (memcmp(&dns_cache->entries[i].address, address, sizeof *address) == 0)
            snprintf(name, size, "%s", dns_cache->entries[i].name);
    pthread_mutex_unlock(&dns_cache->lock);
}

size_t mb_dns_cache_size(struct mb_dns_cache *dns_cache)
{
    pthread_mutex_lock(&dns_cache->lock);
    size_t size = dns_cache->noted;
    pthread_mutex_unlock(&dns_cache->lock);
    return size;
}
