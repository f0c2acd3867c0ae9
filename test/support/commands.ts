// Command lines that both the agent and the importer have to mask alike. No token here is real.
export const SECRET = 'hunter2';
const S = SECRET;
const RANDOM = 'aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL';

/** Arguments, and the line that is stored. */
export const WITH_SECRETS: [string[], string][] = [
  [['env', `HF_TOKEN=${S}`, 'python', 'train.py'], 'env HF_TOKEN=*** python train.py'],
  [['env', `PGPASSWORD=${S} and more`, `HF_TOKEN_READ=${S}`, 'a'], 'env PGPASSWORD=*** HF_TOKEN_READ=*** a'],
  [['env', `AWS_SECRET_ACCESS_KEY=${S}/x+y`, `MYSQL_PWD=${S}`], 'env AWS_SECRET_ACCESS_KEY=*** MYSQL_PWD=***'],
  [['a', '--token', S, '--steps', '5'], 'a --token *** --steps 5'],
  [
    ['a', `--api-key=${S}`, '--hub_token', `-${S} x`, '--wandbKey', S],
    'a --api-key=*** --hub_token *** --wandbKey ***',
  ],
  [['a', `+logger.api_key=${S}`, `--set=db.password=${S}`], 'a +logger.api_key=*** --set=db.password=***'],
  [['srun', `--export=ALL,HF_TOKEN=${S}`, 'a'], 'srun --export=ALL,HF_TOKEN=*** a'],
  [['a', `postgres://ann:${S}@db:5432/x`, `redis://:${S}@db`], 'a postgres://ann:***@db:5432/x redis://:***@db'],
  [
    ['a', `s3://id:${S}/x@bucket/y`, `git+https://a@b.c:p@${S}@h/r@v1`],
    'a s3://id:***@bucket/y git+https://a@b.c:***@h/r@v1',
  ],
  [['a', `https://${S}@h:8443/r`, `https://ghp_${RANDOM}:x@h/r`], 'a https://***@h:8443/r https://***:***@h/r'],
  [['a', `https://h/f?a=1&X-Amz-Signature=${S}&b=2`], 'a https://h/f?a=1&X-Amz-Signature=***&b=2'],
  [
    ['curl', '-H', `Authorization: Bearer ${S}`, '-H', `Cookie: a=${S}; b=${S}`],
    'curl -H Authorization: Bearer *** -H Cookie: ***',
  ],
  [['curl', '-u', `ann:${S}`, `--user=ann:${S}`], 'curl -u ann:*** --user=ann:***'],
  [['sh', '-c', `HF_TOKEN=${S} python a.py --password '${S} b'`], `sh -c HF_TOKEN=*** python a.py --password '***'`],
  [['bash', '-lc', `export KEY="${S} \\" b"; SECRET=a\\ ${S}; a`], `bash -lc export KEY="***"; SECRET=***; a`],
  [['sh', '-c', `curl -H "X-Api-Key: ${S} b" h`], 'sh -c curl -H "X-Api-Key: ***" h'],
  [
    ['python', '-c', `login(token='${S}'); environ["HF_TOKEN"] = "${S}"`],
    `python -c login(token='***'); environ["HF_TOKEN"] = "***"`,
  ],
  [['a', `{"lr": 1, "apiKey": "${S}"}`], 'a {"lr": 1, "apiKey": "***"}'],
  [
    ['a', `hf_${RANDOM}`, `--with=sk-proj-${RANDOM}`, `AKIA${'X7'.repeat(8)}`, `eyJ${RANDOM}.e.f`],
    'a *** --with=*** *** ***',
  ],
  [['wandb', 'login', '0f'.repeat(20)], 'wandb login ***'],
];

/** As earlier agents stored them, and as they are typed into the app. */
export const LINES: [string, string][] = [
  [`env HF_TOKEN=${S} python a.py --token ${S} --x`, 'env HF_TOKEN=*** python a.py --token *** --x'],
  [`curl -H Authorization: Basic ${S} h`, 'curl -H Authorization: Basic *** h'],
  [`A='b c' TOKEN='${S} d' sh -c 'KEY=${S} python a.py'`, `A='b c' TOKEN='***' sh -c 'KEY=*** python a.py'`],
];

export const HARMLESS = [
  'python -u train.py --max-tokens 512 --tokenizer gpt2 --max_new_tokens=64 --token-budget 9',
  'a --eos-token </s> --pad_token_id 0 --json-key text --keys a --key-dim 64 --two-pass 1',
  'env TOKENIZERS_PARALLELISM=false MAX_TOKEN_LEN=8 PWD=/app HF_TOKEN_PATH=/run/t a',
  'a --use-auth-token --password-file p.txt --author ann --passes 3',
  'a https://h:8080/x@y ssh://git@h/r tcp://h:29500 hf_checkpoint_of_llama_7b sk-learn',
  `git checkout ${'0f'.repeat(20)}`,
];
